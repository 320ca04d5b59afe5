//! `show` for people: one state in depth.

use super::page::{BOLD, COMMAND, DIM, PLAIN};
use super::{Page, Report, change, wording};
use crate::base::text::count;
use crate::change::{InspectedState, Inspection};
use crate::scan::{Action, Succession};

pub fn render(report: &Report<'_>, inspection: &Inspection<'_>, mut page: Page) -> String {
    for state in &inspection.states {
        write_state(&mut page, report, state);
    }
    page.gap();
    match (&inspection.obstacle, &inspection.objections[..]) {
        (Some(obstacle), _) => {
            page.prose(0, &format!("A destroy would fail: {}", obstacle.sentence()))
        }
        (None, []) if inspection.states.iter().all(|state| state.object.is_none()) => {
            page.prose(0, "There is nothing to destroy.")
        }
        (None, []) => page.prose(
            0,
            "No guard stands against a destroy. Its plan would still have to pass the gate.",
        ),
        (None, _) => page.line(0, &[(BOLD, "Guards that would stop a destroy:")]),
    }
    change::write_objections(&mut page, &inspection.objections);
    page.finish()
}

fn write_state(page: &mut Page, report: &Report<'_>, detail: &InspectedState<'_>) {
    page.gap();
    page.line(0, &[(BOLD, &detail.choice.address.url())]);
    let mut fact =
        |label: &str, text: &str| page.line(2, &[(DIM, &format!("{label:10}")), (PLAIN, text)]);
    detail
        .choice
        .unit_path()
        .into_iter()
        .for_each(|unit| fact("unit", unit));
    fact(
        "status",
        &detail
            .choice
            .finding
            .map_or("live".into(), |finding| report.evidence(finding)),
    );
    if let Some(former) = detail
        .choice
        .finding
        .and_then(|finding| report.scan.former_of(finding))
    {
        if let Some(commit) = &former.removal {
            fact("commit", &commit.id);
            fact("", &commit.subject);
            fact(
                "author",
                &format!("{}, {}", commit.author, commit.time.strftime("%Y-%m-%d")),
            );
        }
        fact("last in", &former.last_commit);
    }
    let size = detail
        .object
        .as_ref()
        .map(|object| format!(", {}", count(object.size as usize, "byte")));
    fact(
        "content",
        &format!(
            "{}{}",
            detail.state.content.name(),
            size.unwrap_or_default()
        ),
    );
    if let Some(written) = detail.object.as_ref().and_then(|object| object.written) {
        fact(
            "written",
            &format!("{written}, {}", wording::ago(written, report.now)),
        );
    }
    fact(
        "lock",
        &detail.lock.as_ref().map_or("none".into(), |lock| {
            format!("{}, held by {}", lock.id, lock.describe())
        }),
    );
    match detail.choice.finding.map(|finding| &finding.succession) {
        Some(Succession::Absent) => fact("successor", "has no state"),
        Some(Succession::Present(theirs)) => {
            fact("successor", &theirs.object.address.url());
            let (all, shared) = (
                count(theirs.state.instances.len(), "resource"),
                detail.state.shared_with(&theirs.state),
            );
            fact("", &format!("tracks {all}, and {shared} of those below"));
        }
        _ => {}
    }
    for (kind, addresses) in wording::by_type(&detail.state.instances) {
        page.gap();
        page.line(2, &[(BOLD, &format!("{} × {kind}", addresses.len()))]);
        page.list(4, &addresses, usize::MAX);
    }
    if let Some(finding) = detail.choice.finding {
        page.gap();
        page.prose(2, &finding.reason);
        finding
            .command
            .iter()
            .filter(|_| finding.action != Action::Review)
            .for_each(|command| page.line(2, &[(COMMAND, command)]));
    }
}
