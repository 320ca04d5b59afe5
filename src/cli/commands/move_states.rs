//! `tgorphan move`.

use crate::cli::changing::{ChangeFlags, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::Request;
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan move --unit gke/bbb-node-pool --to gke/ccc-node-pool
  tgorphan move --unit 'old-folder/**'    Each to its unchanged successor";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// The live unit that gets the states; not needed for a successor whose configuration is
    /// unchanged
    #[arg(long, value_name = "UNIT")]
    to: Option<String>,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Gives the selected orphans' states to a live unit.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let request = Request::Move {
        selection: options.selection.selection(),
        to: options.to.clone(),
    };
    change(context, &options.change, &request)
}
