//! `tgorphan prune`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::{Command, Request, Targets};
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan prune --dry-run
  tgorphan prune --unit live/old-app    A live unit's empty state too";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("allow", allow_flag(Command::Prune)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    bulk: BulkFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Removes the selected empty states, or with no `--unit`, every empty orphan.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let targets = if options.selection.units.is_empty() {
        Targets::Orphans
    } else {
        Targets::Selected(options.selection.selection())
    };
    change(
        context,
        &options.change,
        &options.bulk,
        &Request::Prune(targets),
    )
}
