//! `tgorphan units`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit, leave_to_exit};
use crate::cli::flags::Format;
use crate::report::model::UnitsReport;
use crate::report::{json, text};
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan units
  STAGE=prod tgorphan units --feature split=true --format json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Prints each unit's address. It fails if the working directory has no units.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let terminal = context.terminal;
    let tree = context.tree()?;
    let report = UnitsReport::of(&tree);
    if report.units.is_empty() {
        return Err(tree.no_units().into());
    }
    context.warn_of_unresolved(&tree, &[]);
    match options.format {
        Format::Text => terminal.print(&text::units(&report, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::units(&report))?,
    }
    leave_to_exit(tree);
    Ok(Exit::Done)
}
