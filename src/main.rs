//! Finds the remote states that no Terragrunt unit owns any more. docs/architecture.md has the layout.

mod audit;
mod base;
mod change;
mod cli;
mod engine;
mod git;
mod hcl;
mod history;
mod report;
mod state;
mod store;
mod tree;

/// Parsing is mostly small allocations on several threads, which this does in far less time than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
