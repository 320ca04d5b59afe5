//! Finds the remote states that no Terragrunt unit owns any more. docs/architecture.md has the
//! layout.

mod apply;
mod backend;
mod base;
mod cli;
mod config;
mod declare;
mod engine;
mod files;
mod git;
mod hcl;
mod history;
mod plan;
mod report;
mod scan;
mod select;
mod store;
mod terragrunt;
mod tfstate;

/// Parsing is mostly small allocations on several threads, which this does in far less time than
/// the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
