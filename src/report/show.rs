//! `show` for people: one state in depth.

use super::page::{BOLD, COMMAND, DIM, PLAIN};
use super::{Page, Report, change, wording};
use crate::audit::{Finding, Succession};
use crate::base::text::count;
use crate::change::Objection;
use crate::state::{Address, State};
use crate::store::{Lock, Object};

pub struct Detail<'a> {
    pub address: Address,
    pub unit: Option<&'a str>,
    /// `None` for a live unit's state.
    pub finding: Option<&'a Finding>,
    pub object: Option<Object>,
    pub state: State,
    pub lock: Option<Lock>,
}

/// `obstacle` is why no destroy could be planned at all.
pub fn render(
    report: &Report<'_>,
    details: &[Detail<'_>],
    objections: &[Objection],
    obstacle: Option<&str>,
    mut page: Page,
) -> String {
    details.iter().for_each(|detail| write_state(&mut page, report, detail));
    page.gap();
    match (obstacle, objections) {
        (Some(obstacle), _) => page.prose(0, &format!("A destroy would fail: {obstacle}")),
        (None, []) => page.prose(0, "No guard stands against a destroy. Its plan would still have to pass the gate."),
        (None, _) => page.line(0, &[(BOLD, "Guards that would stop a destroy:")]),
    }
    change::write_objections(&mut page, objections);
    page.finish()
}

fn write_state(page: &mut Page, report: &Report<'_>, detail: &Detail<'_>) {
    page.gap();
    page.line(0, &[(BOLD, &detail.address.url())]);
    let mut fact = |label: &str, text: &str| page.line(2, &[(DIM, &format!("{label:10}")), (PLAIN, text)]);
    detail.unit.into_iter().for_each(|unit| fact("unit", unit));
    fact("status", &detail.finding.map_or("live".into(), |finding| report.evidence(finding)));
    if let Some(former) = detail.finding.and_then(|finding| Some(&report.audit.history.formers[finding.former?])) {
        if let Some(commit) = &former.removal {
            fact("commit", &commit.id);
            fact("", &commit.subject);
            fact("author", &format!("{}, {}", commit.author, commit.time.strftime("%Y-%m-%d")));
        }
        fact("last in", &former.last_commit);
    }
    let size = detail.object.as_ref().map(|object| format!(", {}", count(object.size as usize, "byte")));
    fact("content", &format!("{}{}", detail.state.content.name(), size.unwrap_or_default()));
    if let Some(written) = detail.object.as_ref().and_then(|object| object.updated) {
        fact("written", &format!("{written}, {}", wording::ago(written, report.now)));
    }
    fact(
        "lock",
        &detail.lock.as_ref().map_or("none".into(), |lock| format!("{}, held by {}", lock.id, lock.describe())),
    );
    match detail.finding.map(|finding| &finding.succession) {
        Some(Succession::Absent(address)) => fact("successor", &format!("{} is absent", address.url())),
        Some(Succession::Present(theirs)) => {
            fact("successor", &theirs.object.address.url());
            let (all, shared) =
                (count(theirs.state.instances.len(), "resource"), detail.state.shared_with(&theirs.state));
            fact("", &format!("tracks {all}, and {shared} of those below"));
        }
        _ => {}
    }
    for (kind, addresses) in wording::by_type(&detail.state.instances) {
        page.gap();
        page.line(2, &[(BOLD, &format!("{} × {kind}", addresses.len()))]);
        page.list(4, &addresses, usize::MAX);
    }
    if let Some(finding) = detail.finding {
        page.gap();
        page.prose(2, &finding.reason);
        finding
            .command
            .iter()
            .filter(|command| !command.starts_with("tgorphan show"))
            .for_each(|command| page.line(2, &[(COMMAND, command)]));
    }
}
