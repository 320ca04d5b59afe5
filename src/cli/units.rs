use super::arguments::Format;
use super::{Context, Ending, Exit};
use crate::report;
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan units\n  STAGE=prod tgorphan units --feature split=true --format json"
)]
pub struct Options {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let (tree, terminal) = (context.tree()?, context.terminal);
    if tree.shown_units().next().is_none() {
        return Err(tree.no_units().into());
    }
    context.warn_of_unresolved(&tree);
    match options.format {
        Format::Text => terminal.print(&report::units::render(&tree, terminal.page()))?,
        Format::Json => terminal.print_plain(&report::json::units(&tree))?,
    }
    Ok(Exit::Done)
}
