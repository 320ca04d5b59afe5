//! `tgorphan check`.

use crate::base::Result;
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::scanning::{ScanFormat, print_scan, scan_for_report};
use crate::plan::Keeping;
use crate::report::markdown;
use crate::report::model::ScanReport;
use crate::scan::{Check, FailOn};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use miette::{IntoDiagnostic, WrapErr, miette};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  tgorphan check && terragrunt run --all plan
  tgorphan check --base origin/main --format github
  tgorphan check --fail-on resources --allow incomplete";

impl ValueEnum for FailOn {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Orphans, Self::Resources]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name = match self {
            Self::Orphans => "orphans",
            Self::Resources => "resources",
        };
        Some(name.into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Allowance {
    Incomplete,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// What fails the check; `resources` tolerates empty orphans
    #[arg(long, value_enum, default_value_t = FailOn::Orphans, value_name = "WHAT")]
    fail_on: FailOn,
    /// Count only orphans whose address was owned at the merge base with this branch or commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Judge what could be scanned, instead of exiting 1
    #[arg(long, value_enum, value_name = "WHAT")]
    allow: Vec<Allowance>,
    /// Also append the report to this file as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ScanFormat,
}

/// Prints a scan, and says with its exit code whether the tree passes. An incomplete scan cannot.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let base = options.base.as_deref();
    let stores = context.stores()?;
    let scan = scan_for_report(context, &stores, base)?;
    let keeping = Keeping::in_orphans(&scan, &stores);
    let check = Check::of(&scan, options.fail_on, base)?;
    let report = ScanReport::of(&scan, Some(&check), &keeping, Timestamp::now());
    print_scan(context, &scan, &report, options.format)?;
    if let Some(path) = &options.summary {
        append(path, &markdown::scan(&report))?;
    }
    if !scan.is_complete() && !options.allow.contains(&Allowance::Incomplete) {
        let hint =
            "Mend the causes above, or pass --allow incomplete to judge what could be scanned.";
        return Err(miette!(
            help = hint,
            "the scan is incomplete, so the check cannot pass"
        )
        .into());
    }
    Ok(if check.has_failed() {
        Exit::Orphans
    } else {
        Exit::Done
    })
}

fn append(path: &Path, text: &str) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .into_diagnostic()
        .wrap_err_with(|| format!("cannot write {}", path.display()))
}
