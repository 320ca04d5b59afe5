//! `tgorphan check`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::scanning::{ScanOutput, append, print_scan, with_left_locks};
use crate::plan::Keeping;
use crate::plan::declared::{Review, has_waiting_blocks};
use crate::report::markdown;
use crate::report::model::ScanReport;
use crate::scan::{Breadth, Check, FailOn, Misplaced, OtherBranches};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use miette::miette;
use std::path::PathBuf;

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
    /// Review the change since the merge base with this branch or commit: count only its orphans,
    /// and pass those whose blocks can be applied
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Judge what could be scanned, instead of exiting 1
    #[arg(long, value_enum, value_name = "WHAT")]
    allow: Vec<Allowance>,
    /// Also append the report to this file as Markdown, as for a job summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    output: ScanOutput,
}

/// Prints a scan, and says with its exit code whether the tree passes. An incomplete scan cannot.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let base = options.base.as_deref();
    let stores = context.stores()?;
    let scan = match base {
        Some(_) => context.scan_for_blocks(&stores, base)?,
        None => context.scan(&stores, Breadth::Focused)?,
    };
    let scan = with_left_locks(scan, &stores);
    let keeping = Keeping::in_orphans(&scan, &stores);
    let mut check = Check::of(&scan, options.fail_on, base)?;
    let review = context.terminal.with_progress("Planning the blocks", |_| {
        let review = base.map(|base| Review::of(&scan, &stores, base, &mut check));
        review.transpose()
    })?;
    let mut report = ScanReport::of(&scan, Some(&check), &keeping, Timestamp::now());
    let mut has_failed = check.has_failed();
    if let Some(review) = &review {
        let misplaced = Misplaced::by_change(&scan, &stores, &review.base)?;
        report.add_review(&scan, review);
        report.add_misplaced(&misplaced);
        has_failed |= review.has_failed() || !misplaced.is_empty();
        if has_waiting_blocks(&scan) {
            let later = context.scan_supposing(OtherBranches::CaughtUp, &stores, base)?;
            let waiting = Review::of_waiting_blocks(&scan, &later, &stores, &review.base)?;
            report.add_waiting(&scan, &later, &waiting);
            has_failed |= waiting.has_failed();
        }
    }
    let is_too_incomplete = !scan.is_complete() && !options.allow.contains(&Allowance::Incomplete);
    report.has_passed = Some(!has_failed && !is_too_incomplete);
    print_scan(context, &scan, &report, &options.output)?;
    if let Some(path) = &options.summary {
        append(path, &markdown::scan(&report))?;
    }
    if is_too_incomplete {
        let hint =
            "Mend the causes above, or pass --allow incomplete to judge what could be scanned.";
        return Err(miette!(
            help = hint,
            "the scan is incomplete, so the check cannot pass"
        )
        .into());
    }
    Ok(if has_failed {
        Exit::Orphans
    } else {
        Exit::Done
    })
}
