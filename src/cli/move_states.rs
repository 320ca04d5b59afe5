use super::arguments::Selection;
use super::changing::Consent;
use super::{Context, Ending};
use crate::change::Move;
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan move --unit gke/bbb-node-pool --to gke/ccc-node-pool
  tgorphan move --unit 'old-folder/**'    Each to its unchanged successor";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// The live unit that gets the states; not needed for a successor whose configuration is unchanged
    #[arg(long, value_name = "UNIT")]
    to: Option<String>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    context.change(&options.consent, Breadth::Focused, |sequence| {
        let names = Names::new(sequence.scan);
        let choices = names.select(
            &options.selection.units,
            &options.selection.workspaces,
            Prefer::Orphans,
        )?;
        let to = options
            .to
            .as_ref()
            .map(|name| names.live_unit(name))
            .transpose()?;
        sequence.run(Move::new(
            sequence.scan,
            sequence.buckets.readable(),
            &choices,
            to,
        )?)
    })
}
