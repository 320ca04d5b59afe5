//! `show` for people: states in depth, and the guards that would stop a destroy.

use super::change::write_objections;
use super::page::{BOLD, COMMAND, DIM, HEADING, PLAIN, Page};
use crate::base::text::count;
use crate::report::model::{Action, InspectionReport, StateEntry, SuccessorEntry};

/// The indent of the instances under their type.
const UNDER_TYPE: usize = 4;

/// Draws each state, and then what a destroy of them all would meet.
pub fn inspection(report: &InspectionReport, mut page: Page) -> String {
    for state in &report.states {
        write_state(&mut page, state);
    }
    page.gap();
    if let Some(obstacle) = &report.obstacle {
        page.prose(0, &format!("A destroy would fail: {obstacle}"));
    } else if !report.objections.is_empty() {
        page.line(0, &[(BOLD, "Guards that would stop a destroy:")]);
    } else if report.states.iter().all(|state| state.size.is_none()) {
        page.prose(0, "There is nothing to destroy.");
    } else {
        page.prose(
            0,
            "No guard stands against a destroy. Its plan would still have to pass the gate.",
        );
    }
    write_objections(&mut page, &report.objections);
    page.finish()
}

fn write_state(page: &mut Page, state: &StateEntry) {
    page.gap();
    page.line(0, &[(BOLD, &state.address)]);
    write_history(page, state);
    write_object(page, state);
    write_successor(page, state);
    write_resources(page, state);
    if let Some(kept) = state.what_is_kept() {
        page.gap();
        page.prose(HEADING, &kept);
    }
    if let Some(finding) = &state.finding {
        page.gap();
        page.prose(HEADING, &finding.explanation());
        // The command for a review is this very one.
        if let Some(command) = &finding.command
            && finding.action != Action::Review
        {
            page.line(HEADING, &[(COMMAND, command)]);
        }
    }
}

fn write_resources(page: &mut Page, state: &StateEntry) {
    for group in state
        .resources
        .iter()
        .flat_map(|resources| resources.by_type())
    {
        let remark = if group.may_bill { " (may bill)" } else { "" };
        page.gap();
        page.line(HEADING, &[(BOLD, &group.heading()), (PLAIN, remark)]);
        for address in group.addresses {
            page.line(UNDER_TYPE, &[(PLAIN, address)]);
            let found = &state.whereabouts[address];
            let parts = [
                ("project", &found.project),
                ("place", &found.place),
                ("id", &found.id),
            ];
            let known = parts.map(|(label, text)| Some(format!("{label} {}", text.as_ref()?)));
            let known = Vec::from_iter(known.into_iter().flatten()).join(", ");
            if !known.is_empty() {
                page.line(UNDER_TYPE + 2, &[(DIM, &known)]);
            }
        }
    }
}

fn write_fact(page: &mut Page, label: &str, text: &str) {
    page.line(HEADING, &[(DIM, &format!("{label:10}")), (PLAIN, text)]);
}

fn write_history(page: &mut Page, state: &StateEntry) {
    if let Some(unit) = &state.unit {
        write_fact(page, "unit", unit);
    }
    match &state.finding {
        Some(finding) => write_fact(page, "status", &finding.what_happened),
        None => write_fact(page, "status", "live"),
    }
    let finding = state.finding.as_ref();
    if let Some(commit) = finding.and_then(|finding| finding.removal.as_ref()) {
        write_fact(page, "commit", &commit.id);
        write_fact(page, "", &commit.subject);
        write_fact(
            page,
            "author",
            &format!("{}, {}", commit.author, commit.time.date),
        );
    }
    if let Some(id) = &state.last_commit {
        write_fact(page, "last in", id);
    }
    if let Some(finding) = finding.filter(|finding| !finding.owners.is_empty()) {
        write_fact(page, "owners", &finding.owners.join(", "));
    }
}

fn write_object(page: &mut Page, state: &StateEntry) {
    let mut content = state.content.to_string();
    if let Some(size) = state.size {
        content += &format!(", {}", count(size as usize, "byte"));
    }
    write_fact(page, "content", &content);
    if let Some(written) = &state.written {
        write_fact(
            page,
            "written",
            &format!("{}, {}", written.exact, written.ago),
        );
    }
    match &state.lock {
        Some(lock) => write_fact(
            page,
            "lock",
            &format!("{}, held by {}", lock.id, lock.holder),
        ),
        None => write_fact(page, "lock", "none"),
    }
}

fn write_successor(page: &mut Page, state: &StateEntry) {
    match &state.successor {
        None => {}
        Some(SuccessorEntry::Absent) => write_fact(page, "successor", "has no state"),
        Some(SuccessorEntry::Present {
            address,
            tracked,
            shared,
        }) => {
            let tracked = count(*tracked, "resource");
            write_fact(page, "successor", address);
            write_fact(
                page,
                "",
                &format!("tracks {tracked}, and {shared} of those below"),
            );
        }
    }
}
