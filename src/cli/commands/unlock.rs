//! `tgorphan unlock`.

use crate::cli::changing::{ChangeFlags, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::Request;
use crate::store::LockId;
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tgorphan unlock --unit ccc-node-pool --lock-id 1767366245123456"
)]
#[command(mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// The ID that the engines and tgorphan show for the lock
    #[arg(long, value_name = "ID")]
    lock_id: String,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Removes the lock with the given ID.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let request = Request::Unlock {
        selection: options.selection.selection(),
        id: LockId(options.lock_id.clone()),
    };
    change(context, &options.change, &request)
}
