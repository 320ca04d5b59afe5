//! The guards that ask whether a state still belongs to someone.

use crate::base::Notice;
use crate::base::text::printable;
use crate::history::Tie;
use crate::plan::objection::{Guard, Objection};
use crate::plan::request::Approval;
use crate::plan::steps::{Command, Plan};
use crate::plan::target::Target;
use crate::scan::{Action, DoubtKind, Fate, Status};
use crate::select::{Names, Owner, Selected, command_for};

/// Whose states a command may be aimed at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    OnlyOrphans,
    LiveUnitsToo,
}

/// Returns an objection for each of the scan's doubts about a target that `applies` accepts.
pub(super) fn from_doubts(
    target: &Target<'_>,
    applies: impl Fn(DoubtKind) -> bool,
) -> Vec<Objection> {
    let finding = target.selected.finding();
    let doubts = finding.iter().flat_map(|finding| &finding.advice.doubts);
    doubts
        .filter(|doubt| applies(doubt.kind))
        .map(|doubt| doubt.kind.guard().objects(&doubt.reason, &doubt.remedy))
        .map(|objection| objection.about(&target.state().address))
        .collect()
}

/// Adds to a plan what the guards have against changing a target at all: that it is no orphan, or
/// may not be one. An unmerged removal that no guard refuses gets a warning.
pub fn on_ownership(plan: &mut Plan, target: &Target<'_>, takes: Takes) {
    plan.objections.extend(not_orphan(&target.selected, takes));
    let concerns_ownership = |kind| match kind {
        DoubtKind::Unresolved | DoubtKind::NoHistory | DoubtKind::InUse | DoubtKind::Unmerged => {
            true
        }
        DoubtKind::Renamed | DoubtKind::Superseded | DoubtKind::LostConfig => false,
    };
    let doubted = from_doubts(target, concerns_ownership);
    let is_refused_as_unmerged = doubted.iter().any(|each| each.guard == Guard::Unmerged);
    plan.objections.extend(doubted);
    plan.objections.extend(from_blocks(target, plan.command));
    plan.objections.extend(unmerged_expiry(target));

    if let Some(finding) = target.selected.finding()
        && let Some(why) = finding.evidence.merge.why_unmerged(&target.name())
        && !is_refused_as_unmerged
    {
        let risk = "Whoever applies the trunk may still expect its state and its resources.";
        let hint = "Set require_merged = true in .tgorphan.hcl to refuse such a change.";
        plan.warnings
            .push(Notice::warning(format!("{why} {risk}")).with_hint(hint));
    }
}

/// Objects to a preview that is an orphan only through a block which is not merged.
fn unmerged_expiry(target: &Target<'_>) -> Option<Objection> {
    target.expired_from?;
    let doubt = target
        .selected
        .finding()?
        .declaration()?
        .unmerged
        .as_ref()?;
    let objection = Guard::Unmerged.objects(&doubt.reason, &doubt.remedy);
    Some(objection.about(&target.state().address))
}

/// Objects to destroying what a block means to spare, and to a declared forget of a unit that may
/// live on. [`renamed`] does the latter for a destroy.
fn from_blocks(target: &Target<'_>, command: Command) -> Vec<Objection> {
    let Some(evidence) = target.selected.finding().map(|finding| &finding.evidence) else {
        return Vec::new();
    };
    let name = target.name();
    let remedy = "Run `tgorphan apply`, or change the block.";
    let declaration = evidence.ruling.declaration.as_ref();
    let forgetting = declaration.filter(|it| matches!(it.fate, Fate::Forget));
    let is_destroyed = matches!(evidence.ruling.fate(), Some(Fate::Destroy { .. }));
    let mut parts = evidence.ruling.pending(evidence.stored.legible_state());

    let objection = match (command, forgetting, parts.next()) {
        (Command::Forget, Some(_), _) => {
            return from_doubts(target, |kind| kind.guard() == Guard::Renamed);
        }
        (Command::Destroy, Some(block), _) => {
            let origin = block.origin();
            let reason = format!("The block at {origin} leaves the resources of {name} running.");
            Guard::PreventDestroy.objects(reason, remedy)
        }
        (Command::Destroy, None, Some(part)) if !is_destroyed => {
            let (origin, to) = (&part.block.origin, printable(&part.to));
            let reason = format!("The block at {origin} moves resources of {name} to {to}.");
            Guard::Renamed.objects(reason, remedy)
        }
        _ => return Vec::new(),
    };
    vec![objection.about(&target.state().address)]
}

/// Objects to a state that a unit owns or might own, unless the command takes live units.
pub fn not_orphan(selected: &Selected<'_>, takes: Takes) -> Option<Objection> {
    let finding = match selected.owner {
        Owner::Nobody(finding) => finding,
        Owner::Live(_) if takes == Takes::LiveUnitsToo => return None,
        Owner::Live(_) => {
            let reason = format!("{} is a live unit, and this is its state.", selected.name());
            let objection = Guard::NotOrphan.objects(reason, "Rename or delete its folder first.");
            return Some(objection.about(&selected.state.address));
        }
    };
    let remedy = match finding.status() {
        Status::Renamed { .. }
        | Status::Deleted { .. }
        | Status::Expired { .. }
        | Status::Unclaimed => return None,
        Status::OtherEnvironment { .. } => {
            "Set that environment's variables, and name the unit. If it is retired, list the \
             others in environment blocks."
        }
        Status::OnBranch {
            tie: Tie::Deployed, ..
        } => {
            "Remove the unit from that branch too. If the branch is not deployed, name those \
             that are with `branches` in .tgorphan.hcl."
        }
        Status::OnBranch { .. } => "Merge or delete that branch first.",
        Status::Uncertain { .. } => "`tgorphan units` says how to resolve that unit.",
        Status::Owned { .. } | Status::Ignored | Status::Foreign => "Leave it alone.",
    };
    let status = finding.status().kind().name();
    let reason = format!("{} is {status}. {}", finding.state(), finding.advice.reason);
    let objection = Guard::NotOrphan.objects(reason, remedy);
    Some(objection.about(&selected.state.address))
}

/// Objects to destroying a live unit with nobody there to say yes.
pub fn live(target: &Target<'_>, approval: Approval) -> Option<Objection> {
    if !target.is_live() || approval == Approval::Asked {
        return None;
    }
    let name = target.name();
    let objection = Guard::Live.objects(
        format!("{name} is a live unit, so --auto-approve is not enough."),
        "Answer the question on a terminal.",
    );
    Some(objection.about(&target.state().address))
}

/// What is to be done with an orphan that may live on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Move,
    Destroy,
}

/// Objects to destroying what a successor or an heir may still need, and to moving a state when a
/// later one of the same unit lies elsewhere.
pub fn renamed(names: &Names<'_>, target: &Target<'_>, intent: Intent) -> Vec<Objection> {
    let doubted = from_doubts(target, |kind| {
        kind == DoubtKind::Superseded || (kind == DoubtKind::Renamed && intent == Intent::Destroy)
    });
    if intent == Intent::Move || !doubted.is_empty() {
        return doubted;
    }
    successor_may_need_it(names, target).into_iter().collect()
}

fn successor_may_need_it(names: &Names<'_>, target: &Target<'_>) -> Option<Objection> {
    let finding = target.selected.finding()?;
    let successor = printable(finding.status().successor()?);
    if !matches!(
        finding.advice.undoubted_action,
        Action::Move | Action::Review
    ) {
        return None;
    }
    let name = target.name();
    let reason =
        format!("{name} was renamed to {successor}, which may still need these resources.");
    // The command for a review is `show`, which prints this very remedy.
    let remedy = if finding.action() == Action::Move {
        format!("Run `{}`.", command_for(names, finding)?)
    } else {
        format!(
            "Move the state to {successor} if that has none. Otherwise import there what it still \
             needs, and forget this state."
        )
    };
    let objection = Guard::Renamed.objects(reason, remedy);
    Some(objection.about(&target.state().address))
}
