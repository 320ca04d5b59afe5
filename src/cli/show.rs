use super::arguments::{Format, Selection};
use super::{Context, Ending, Exit};
use crate::change::inspect;
use crate::report::{self, Report};
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan show --unit ccc-node-pool\n  tgorphan show --unit gs://acme-state/old/blue.tfstate"
)]
#[command(mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let (buckets, terminal) = (context.buckets()?, context.terminal);
    let scan = context.scan(&buckets, Breadth::WholeTree)?;
    let choices = Names::new(&scan).select(
        &options.selection.units,
        &options.selection.workspaces,
        Prefer::Neither,
    )?;
    let tools = context.tools(&|_| {});
    let inspection = terminal.with_progress("Reading the other states", |_| {
        inspect(&scan, &buckets, &tools, choices)
    })?;
    let report = Report {
        scan: &scan,
        now: jiff::Timestamp::now(),
        fails: None,
    };
    match options.format {
        Format::Text => {
            terminal.print(&report::show::render(&report, &inspection, terminal.page()))?
        }
        Format::Json => terminal.print_plain(&report::json::inspection(&scan, &inspection))?,
    }
    Ok(Exit::Done)
}
