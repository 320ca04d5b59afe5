//! `tgorphan plan`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::scanning::{ScanFormat, print_scan, scan_for_report};
use crate::plan::Keeping;
use crate::report::model::ScanReport;
use clap::Args;
use jiff::Timestamp;

const EXAMPLES: &str = "\
Examples:
  tgorphan plan
  tgorphan plan --working-dir live/prod --format json
  tgorphan plan --mirror ./copy-of-the-buckets";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ScanFormat,
}

/// Prints a scan. It fails only if something could not be read, and not for orphans.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let stores = context.stores()?;
    let scan = scan_for_report(context, &stores, None)?;
    let keeping = Keeping::in_orphans(&scan, &stores);
    let report = ScanReport::of(&scan, None, &keeping, Timestamp::now());
    print_scan(context, &scan, &report, options.format)?;
    Ok(Exit::unless_any(&scan.errors))
}
