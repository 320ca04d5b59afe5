//! `tgorphan move`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::{AskedBy, Command, MoveOnlyRequest, MoveRequest, Request, Targets, Verification};
use crate::tfstate::Selector;
use clap::{ArgGroup, Args};

const EXAMPLES: &str = "\
Examples:
  tgorphan move --unit gke/bbb-node-pool --to gke/ccc-node-pool
  tgorphan move --unit 'old-folder/**'    Each to its unchanged successor
  tgorphan move --orphans --verify --dry-run
  tgorphan move --unit shop --only module.db --to database";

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
    /// Move only this resource, instance or module, from a live unit too; `*` is a wildcard;
    /// repeatable
    #[arg(long, value_name = "ADDR", value_parser = Selector::new, requires = "to", conflicts_with = "orphans")]
    only: Vec<Selector>,
    /// First plan the destination against the state that it would get, and refuse if that deletes
    /// or replaces anything
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    bulk: BulkFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Gives the selected orphans' states to a live unit, or each rename's to its successor. With
/// `--only`, it gives some instances of any unit.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    change(context, &options.change, &options.bulk, &request(options))
}

fn request(options: &Options) -> Request {
    let verification = if options.verify {
        Verification::Required
    } else {
        Verification::Skipped
    };
    if let Some(to) = &options.to
        && !options.only.is_empty()
    {
        return Request::MoveOnly(MoveOnlyRequest {
            selection: options.selection.selection(),
            only: options.only.clone(),
            to: to.clone(),
            verification,
            asked_by: AskedBy::Command,
        });
    }
    let targets = if options.orphans {
        Targets::Orphans
    } else {
        Targets::Selected(options.selection.selection())
    };
    Request::Move(MoveRequest {
        targets,
        to: options.to.clone(),
        allowances: options.change.allowances(),
        verification,
    })
}
