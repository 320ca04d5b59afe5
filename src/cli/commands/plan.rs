//! `tgorphan plan`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit, leave_to_exit};
use crate::cli::scanning::{ScanOutput, print_scan, with_left_locks};
use crate::plan::Keeping;
use crate::plan::declared::{Agenda, Approved};
use crate::report::model::ScanReport;
use crate::scan::Breadth;
use clap::Args;
use jiff::Timestamp;
use miette::{IntoDiagnostic, WrapErr};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  tgorphan plan
  tgorphan plan --working-dir live/prod --format json
  tgorphan plan --format html > orphans.html
  tgorphan plan --out plan.json
  tgorphan plan --mirror ./copy-of-the-buckets";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Also plan the moved and removed blocks, and save their steps for `apply FILE`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    output: ScanOutput,
}

/// Prints a scan. It fails only if something could not be read, and not for orphans.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let stores = context.stores()?;
    let scan = match options.out {
        Some(_) => context.scan_for_blocks(&stores, None)?,
        None => context.scan(&stores, Breadth::Focused)?,
    };
    let scan = with_left_locks(scan, &stores);
    let keeping = Keeping::in_orphans(&scan, &stores);
    let mut report = ScanReport::of(&scan, None, &keeping, Timestamp::now());
    if let Some(path) = &options.out {
        let agenda = context.terminal.with_progress("Planning the blocks", |_| {
            Agenda::for_review(&scan, &stores)
        });
        std::fs::write(path, Approved::of(&agenda.tasks).to_json())
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot write {}", path.display()))?;
        report.add_tasks(&scan, &agenda.tasks);
    }
    print_scan(context, &scan, &report, &options.output)?;
    let exit = Exit::unless_any(&scan.errors);
    leave_to_exit(scan);
    Ok(exit)
}
