//! `tgorphan apply`.

use crate::apply::{Applied, Applier, BlockOutcome, Consent, Run};
use crate::base::Result;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::flags::{Format, ParallelismFlag};
use crate::cli::scanning::append;
use crate::plan::declared::Approved;
use crate::plan::left_locks;
use crate::report::model::ApplyReport;
use crate::report::{json, markdown, text};
use clap::Args;
use miette::{IntoDiagnostic, WrapErr};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  tgorphan apply --dry-run
  tgorphan apply --auto-approve
  tgorphan plan --out plan.json && tgorphan apply plan.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A plan that `plan --out` has saved; only its steps are carried out, and nothing is asked
    #[arg(value_name = "FILE")]
    saved_plan: Option<PathBuf>,
    /// Lock, check, plan and show each block's change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long)]
    auto_approve: bool,
    /// The deployed branch that the blocks must be on, if that is not the default branch
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    #[command(flatten)]
    parallelism: ParallelismFlag,
    /// Also append the result to this file as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Carries out the blocks of the working directory, and prints what came of each.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let context = &context.with_parallelism(&options.parallelism);
    let terminal = context.terminal;
    let consent = match &options.saved_plan {
        Some(path) => Consent::Saved(read_saved_plan(path)?),
        None if options.auto_approve || options.dry_run => Consent::Automatic,
        None => Consent::Asked,
    };
    let stores = context.writable_stores()?;
    let scan_now = || context.scan_for_blocks(stores.readable(), options.base.as_deref());
    let scan = scan_now()?;
    let left_locks = left_locks(&scan, stores.readable());

    let echo = |line: &str| terminal.echo(line);
    let applier = Applier {
        stores: &stores,
        tools: &context.tools(&echo),
        console: terminal,
        run: if options.dry_run { Run::Dry } else { Run::Real },
        scan_again: &scan_now,
    };
    let applied = applier.apply(&scan, consent);

    let objections = applied.objections();
    for run in left_locks
        .iter()
        .filter(|run| !run.is_named_by(&objections))
    {
        terminal.complain(&run.warning());
    }
    print(context, options, &applied)?;
    Ok(exit_of(&applied))
}

fn read_saved_plan(path: &Path) -> Result<Approved> {
    let bytes = std::fs::read(path).into_diagnostic();
    bytes
        .and_then(|bytes| Approved::from_json(&bytes))
        .wrap_err_with(|| format!("cannot use the saved plan {}", path.display()))
}

fn exit_of(applied: &Applied) -> Exit {
    if applied.has_failed() {
        Exit::Failed
    } else if !applied.has_refusals() {
        Exit::Done
    } else if applied.has_any(BlockOutcome::Done) {
        Exit::Failed
    } else {
        Exit::Refused
    }
}

/// The result goes to standard output, and what has stopped any block to standard error.
fn print(context: &Context<'_>, options: &Options, applied: &Applied) -> Result<()> {
    let terminal = context.terminal;
    let report = ApplyReport::of(applied);
    let is_mere_refusal =
        matches!(exit_of(applied), Exit::Refused) && !applied.has_any(BlockOutcome::Planned);
    match options.format {
        _ if is_mere_refusal => {}
        Format::Text => terminal.print(&text::applied(&report, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::applied(&report))?,
    }
    for block in &applied.blocks {
        for error in &block.record.errors {
            let mut error = error.clone();
            let origin = &block.task.id.origin;
            error.message = format!("cannot apply the block at {origin}: {}", error.message);
            terminal.complain(&error);
        }
    }
    terminal.complain_of_each(&applied.errors);
    if applied.has_refusals() {
        terminal.tell(&text::refused_blocks(&report, terminal.page()));
    }
    if let Some(path) = &options.summary {
        append(path, &markdown::applied(&report))?;
    }
    Ok(())
}
