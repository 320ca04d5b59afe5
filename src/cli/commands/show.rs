//! `tgorphan show`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::flags::{Format, SelectionFlags};
use crate::plan::{Keeping, inspect};
use crate::report::model::InspectionReport;
use crate::report::{json, text};
use crate::scan::Breadth;
use crate::select::Names;
use clap::Args;
use jiff::Timestamp;

const EXAMPLES: &str = "\
Examples:
  tgorphan show --unit ccc-node-pool
  tgorphan show --unit gs://acme-state/old/blue.tfstate";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Prints the selected states in depth. It succeeds whether or not a guard stands.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let terminal = context.terminal;
    let selection = options.selection.selection();
    let mut stores = context.stores()?;
    // The scan downloads every orphan, and so perhaps the very states that are to be shown.
    let asked_for = selection.clone();
    stores.keep_copies(move |state| asked_for.is_likely_to_take(state));
    let scan = context.scan(&stores, Breadth::WholeTree)?;
    let names = Names::new(&scan);
    let inspection = terminal.with_progress("Reading the other states", |_| {
        inspect(&names, &mut stores, &selection)
    })?;
    let selected = inspection.states.iter().map(|each| each.selected.clone());
    let keeping = Keeping::in_states(&scan, &stores, selected.collect());
    let report = InspectionReport::of(&names, &inspection, &keeping, Timestamp::now());
    match options.format {
        Format::Text => terminal.print(&text::inspection(&report, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::inspection(&report))?,
    }
    Ok(Exit::Done)
}
