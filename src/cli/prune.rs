use super::arguments::Selection;
use super::changing::Consent;
use super::{Context, Ending};
use crate::change::Prune;
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan prune --dry-run\n  tgorphan prune --unit live/old-app    A live unit's empty state too"
)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let Selection { units, workspaces } = &options.selection;
    context.change(&options.consent, Breadth::Focused, |sequence| {
        let scan = sequence.scan;
        let choices = (!units.is_empty())
            .then(|| Names::new(scan).select(units, workspaces, Prefer::Neither))
            .transpose()?;
        let mut record = sequence.run(Prune::new(scan, sequence.buckets.readable(), choices)?)?;
        record
            .failures
            .extend(scan.missed().filter(|_| units.is_empty()));
        Ok(record)
    })
}
