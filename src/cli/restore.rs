use super::arguments::Format;
use super::changing::Consent;
use super::{Context, Ending, Exit};
use crate::change::{Restore, list_backups};
use crate::report;
use crate::scan::Breadth;
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan restore\n  tgorphan restore 20260102T150405Z-forget-3fa91c"
)]
pub struct Options {
    /// The backup to put back, with all its states; without it, backups are listed
    id: Option<String>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let Some(id) = &options.id else {
        return list(context, options.consent.format);
    };
    context.change(&options.consent, Breadth::WholeTree, |sequence| {
        let (scan, buckets) = (sequence.scan, sequence.buckets.readable());
        let (backups, failures) = list_backups(scan, buckets);
        let restore = Restore::new(backups, buckets, id).map_err(|absent| {
            failures
                .first()
                .cloned()
                .map_or(absent, crate::base::Error::new)
        })?;
        let mut record = sequence.run(restore)?;
        // More of this backup may lie where we could not look.
        record.failures.extend(failures);
        Ok(record)
    })
}

fn list(context: &Context<'_>, format: Format) -> Ending {
    let (buckets, terminal) = (context.buckets()?, context.terminal);
    let scan = context.scan(&buckets, Breadth::WholeTree)?;
    let (backups, failures) = list_backups(&scan, &buckets);
    match format {
        Format::Text => terminal.print(&report::change::backups(&backups, terminal.page()))?,
        Format::Json => terminal.print_plain(&report::json::backups(&backups))?,
    }
    failures
        .iter()
        .for_each(|failure| terminal.complain(failure));
    Ok(if failures.is_empty() {
        Exit::Done
    } else {
        Exit::Failed
    })
}
