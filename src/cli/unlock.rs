use super::arguments::Selection;
use super::changing::Consent;
use super::{Context, Ending};
use crate::change;
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tgorphan unlock --unit ccc-node-pool --lock-id 1767366245123456"
)]
#[command(mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// The ID that the engines and tgorphan show for the lock
    #[arg(long, value_name = "ID")]
    lock_id: String,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let Selection { units, workspaces } = &options.selection;
    // The ID says which workspace is meant.
    let workspaces = if workspaces.is_empty() {
        &["*".to_string()][..]
    } else {
        workspaces
    };
    context.change(&options.consent, Breadth::Focused, |sequence| {
        change::unlock(
            sequence,
            &Names::new(sequence.scan).select(units, workspaces, Prefer::Neither)?,
            &options.lock_id,
        )
    })
}
