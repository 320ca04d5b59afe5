//! `tgorphan unlock`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::{Command, Request};
use crate::store::LockId;
use clap::{ArgGroup, Args};

const EXAMPLES: &str = "\
Examples:
  tgorphan unlock --unit ccc-node-pool --lock-id 1767366245123456
  tgorphan unlock --run 3f2c8a1e-6b0d-4c57-9e41-7a5d0c9b2f68";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("locks").required(true).args(["lock_id", "run"])))]
#[command(mut_arg("allow", allow_flag(Command::Unlock)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// The ID that the engines and tgorphan show for the lock
    #[arg(long, value_name = "ID", requires = "units")]
    lock_id: Option<String>,
    /// Remove all the locks that this run of tgorphan has left; `tgorphan plan` shows its ID
    #[arg(long, value_name = "ID", conflicts_with_all = ["units", "workspaces"])]
    run: Option<String>,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Removes the lock with the given ID, or all those of one run.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let request = match &options.run {
        Some(run) => Request::UnlockRun(run.clone()),
        None => Request::Unlock {
            selection: options.selection.selection(),
            id: LockId(
                options
                    .lock_id
                    .clone()
                    .expect("clap requires one of the two"),
            ),
        },
    };
    change(context, &options.change, &BulkFlags::default(), &request)
}
