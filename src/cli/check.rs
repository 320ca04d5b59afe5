use super::plan::{self, ScanFormat};
use super::{Context, Ending, Exit};
use crate::base::{Error, ErrorExt};
use crate::report::{self, Report};
use crate::scan::{Breadth, Claimants, Finding};
use crate::tfstate::Content;
use clap::{Args, ValueEnum};
use miette::{IntoDiagnostic, WrapErr};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  tgorphan check && terragrunt run --all plan
  tgorphan check --base origin/main --format github
  tgorphan check --fail-on resources --allow incomplete";

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum FailOn {
    #[default]
    Orphans,
    Resources,
}

#[derive(Clone, Copy, ValueEnum)]
enum Allowance {
    Incomplete,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// What fails the check; `resources` tolerates empty orphans
    #[arg(long, value_enum, default_value_t, value_name = "WHAT")]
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

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let scan = context.scan(&context.buckets()?, Breadth::Focused)?;
    let at_base = options
        .base
        .as_ref()
        .map(|base| scan.history.units_at_merge_base(&scan.tree, base))
        .transpose()?;
    let at_base = at_base.as_ref().map(Claimants::new);
    let was_owned = |finding: &Finding| {
        at_base
            .as_ref()
            .is_none_or(|units| units.find(&finding.address).is_some())
    };
    let is_harmless = |finding: &Finding| {
        options.fail_on == FailOn::Resources && finding.content().is_some_and(Content::is_vacant)
    };
    let fails = |finding: &Finding| !is_harmless(finding) && was_owned(finding);
    plan::print(context, &scan, options.format, Some(&fails))?;
    if let Some(path) = &options.summary {
        let text = report::markdown::render(&Report {
            scan: &scan,
            now: jiff::Timestamp::now(),
            fails: Some(&fails),
        });
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .into_diagnostic()
            .wrap_err(format!("cannot write {}", path.display()))?;
    }
    if !scan.is_complete() && options.allow.is_empty() {
        let failure = Error::msg("the scan is incomplete, so the check cannot pass");
        return Err(failure
            .with_hint(
                "Mend the causes above, or pass --allow incomplete to judge what could be scanned.",
            )
            .into());
    }
    Ok(if scan.orphans().any(fails) {
        Exit::Orphans
    } else {
        Exit::Done
    })
}
