use super::{Context, Ending, Exit};
use crate::base::Result;
use crate::report::{self, Report};
use crate::scan::{Breadth, Finding, Scan};
use clap::{Args, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  tgorphan plan
  tgorphan plan --working-dir live/prod --format json
  tgorphan plan --mirror ./copy-of-the-buckets";

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ScanFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Github,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ScanFormat,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let scan = context.scan(&context.buckets()?, Breadth::Focused)?;
    print(context, &scan, options.format, None)?;
    Ok(if scan.errors.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}

pub fn print(
    context: &Context<'_>,
    scan: &Scan,
    format: ScanFormat,
    fails: Option<&dyn Fn(&Finding) -> bool>,
) -> Result<()> {
    let (terminal, report) = (
        context.terminal,
        Report {
            scan,
            now: jiff::Timestamp::now(),
            fails,
        },
    );
    context.warn_of_unresolved(&scan.tree);
    scan.errors
        .iter()
        .take(20)
        .for_each(|error| terminal.complain(&error.failure));
    match format {
        ScanFormat::Text => terminal.print(&report::text::render(&report, terminal.page())),
        ScanFormat::Json => terminal.print_plain(&report::json::scan(scan)),
        ScanFormat::Markdown => terminal.print_plain(&report::markdown::render(&report)),
        ScanFormat::Github => terminal.print_plain(&report::github::render(&report)),
    }
}
