//! What `--orphans` takes.

use super::guards::{Allowances, Guard};
use crate::scan::{Action, Fate, Finding};
use crate::select::{Names, Naming, Selected, command_for};

/// Returns those of some orphans that are wanted, given their action once the allowed guards are
/// lifted, but for any whose removal is not merged or that a block holds back. Each orphan that is left gets a note.
pub fn take<'a>(
    names: &Names<'a>,
    orphans: impl Iterator<Item = &'a Finding>,
    is_wanted: impl Fn(&Finding, Action) -> bool,
    allowances: &Allowances,
    notes: &mut Vec<String>,
) -> Vec<Selected<'a>> {
    let mut selected = Vec::new();
    for orphan in orphans {
        let name = orphan.evidence.name();
        let action = action_with(orphan, allowances);
        if let Some(why) = why_acknowledged(orphan) {
            notes.push(format!("{name} is left alone. {why}"));
        } else if !is_wanted(orphan, action) {
            let command = command_for(names, orphan).unwrap_or_else(|| "tgorphan plan".into());
            notes.push(format!("{name} is left alone. It calls for `{command}`."));
        } else if let Some(why) = why_passed_by(orphan, action, allowances) {
            let remedy = orphan.evidence.merge.remedy();
            notes.push(format!("{name} is left alone. {why} {remedy}"));
        } else if let Some(why) = why_left_to_apply(orphan, action, allowances) {
            notes.push(format!("{name} is left alone. {why}"));
        } else {
            selected.push(Selected::of_finding(orphan, Naming::InBulk));
        }
    }
    selected
}

/// Says until when an orphan may wait, if a block acknowledges it.
pub fn why_acknowledged(orphan: &Finding) -> Option<String> {
    let block = orphan.acknowledgement()?;
    Some(format!(
        "The block at {} acknowledges it until {}.",
        block.origin, block.until
    ))
}

/// A block that is not merged must not change what `--orphans` does. Nor can that do all that a
/// block may ask for: only `apply` verifies a move, moves parts of a state, and reads `allow`.
fn why_left_to_apply(orphan: &Finding, action: Action, allowances: &Allowances) -> Option<String> {
    let declaration = orphan.declaration().filter(|_| action != Action::Prune)?;
    if let Some(doubt) = &declaration.unmerged
        && !allowances.lifts(Guard::Unmerged)
    {
        return Some(format!("{} {}", doubt.reason, doubt.remedy));
    }
    let evidence = &orphan.evidence;
    let mut parts = evidence.ruling.pending(evidence.stored.legible_state());
    let mut doubts = orphan.advice.doubts.iter();
    let needs_apply = matches!(declaration.fate, Fate::Move { verify: true, .. })
        || parts.next().is_some()
        || doubts.any(|doubt| !allowances.lifts(doubt.kind.guard()));
    needs_apply.then(|| "It calls for `tgorphan apply`.".into())
}

/// `--allow` gives back the action that a guard has turned to `review`.
fn action_with(orphan: &Finding, allowances: &Allowances) -> Action {
    let mut doubts = orphan.advice.doubts.iter();
    if doubts.all(|doubt| allowances.lifts(doubt.kind.guard())) {
        orphan.advice.undoubted_action
    } else {
        orphan.action()
    }
}

/// Nobody has named an orphan that `--orphans` takes, so its removal must be beyond doubt.
fn why_passed_by(orphan: &Finding, action: Action, allowances: &Allowances) -> Option<String> {
    let merge = &orphan.evidence.merge;
    let is_mere_prune = action == Action::Prune && !merge.is_on_trunk();
    if is_mere_prune || allowances.lifts(Guard::Unmerged) {
        return None;
    }
    merge.why_unmerged("it")
}
