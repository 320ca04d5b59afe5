//! `tgorphan move`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::{Command, MoveRequest, Request, Targets};
use clap::{ArgGroup, Args};

const EXAMPLES: &str = "\
Examples:
  tgorphan move --unit gke/bbb-node-pool --to gke/ccc-node-pool
  tgorphan move --unit 'old-folder/**'    Each to its unchanged successor
  tgorphan move --orphans --dry-run";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("targets").required(true).args(["units", "orphans"])))]
#[command(mut_arg("allow", allow_flag(Command::Move)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Every orphan whose action is move, and whose rename has reached the trunk
    #[arg(long, conflicts_with_all = ["to", "workspaces"])]
    orphans: bool,
    /// The live unit that gets the states; not needed for a successor whose configuration is
    /// unchanged
    #[arg(long, value_name = "UNIT")]
    to: Option<String>,
    #[command(flatten)]
    bulk: BulkFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Gives the selected orphans' states to a live unit, or each rename's to its successor.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let targets = if options.orphans {
        Targets::Orphans
    } else {
        Targets::Selected(options.selection.selection())
    };
    let request = Request::Move(MoveRequest {
        targets,
        to: options.to.clone(),
        allowances: options.change.allowances(),
    });
    change(context, &options.change, &options.bulk, &request)
}
