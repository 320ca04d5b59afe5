use super::arguments::{Format, Selection};
use super::{Context, Ending, Exit};
use crate::audit::{Breadth, Choice, Names, Prefer, Subject};
use crate::base::Result;
use crate::change::{Change, Destroy, DestroyRequest, Objection, fetch};
use crate::report::show::Detail;
use crate::report::{self, Report};
use crate::state::{self, Content, State};
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan show --unit ccc-node-pool\n  tgorphan show --unit gs://acme-state/old/blue.tfstate"
)]
#[command(mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let (buckets, terminal) = (context.buckets()?, context.terminal);
    let audit = context.audit(&buckets, Breadth::WholeTree)?;
    let choices =
        Names::new(&audit).select(&options.selection.units, &options.selection.workspaces, Prefer::Neither)?;
    let mut details = Vec::new();
    for Choice { address, subject, .. } in &choices {
        let (unit, finding) = match *subject {
            Subject::Finding(finding) => (finding.unit.as_deref(), Some(finding)),
            Subject::Live(unit) => (Some(unit.path.as_str()), None),
        };
        let fetched = fetch(&buckets, address, state::Detail::Identifiers)?;
        let (object, state) =
            fetched.map_or((None, State::without_resources(Content::Absent)), |now| (Some(now.object), now.state));
        let lock = audit.objects.get(&address.lock()).map(|lock| buckets.read_lock(lock));
        details.push(Detail { address: address.clone(), unit, finding, object, state, lock });
    }

    // As for an unattended destroy, so that `live` is listed too.
    let (request, tools) = (DestroyRequest { auto_approve: true, ..DestroyRequest::default() }, context.tools(&|_| {}));
    let standing: Result<Vec<Objection>> = terminal.with_progress("Reading the other states", |_| {
        Destroy::new(&audit, &buckets, &tools, &request, Some(choices)).map(|destroy| destroy.objections())
    });
    let obstacle = standing.as_ref().err().map(|failure| failure.sentence());
    let mut objections = standing.unwrap_or_default();
    objections.extend(
        details.iter().filter_map(|detail| Some(Objection::locked(&detail.address, Some(detail.lock.as_ref()?)))),
    );
    objections.sort();
    objections.dedup();

    let report = Report { audit: &audit, now: jiff::Timestamp::now(), fails: None };
    match options.format {
        Format::Text => terminal.print(&report::show::render(
            &report,
            &details,
            &objections,
            obstacle.as_deref(),
            terminal.page(),
        ))?,
        Format::Json => terminal.print_plain(&report::json::details(&audit, &details, &objections))?,
    }
    Ok(Exit::Done)
}
