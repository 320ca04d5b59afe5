//! The guards that ask whether a state still belongs to someone.

use crate::base::text::{printable, some_of};
use crate::plan::objection::{Guard, Objection};
use crate::plan::request::Approval;
use crate::plan::target::Target;
use crate::scan::{Action, Finding, Scan, Status};
use crate::select::{Names, Owner, Selected, command_for};
use crate::terragrunt::{Role, Unit};
use jiff::SignedDuration;

/// Pipelines that were already running may still write this long after a removal.
const GRACE: SignedDuration = SignedDuration::from_hours(24);

/// Whose states a command may be aimed at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    OnlyOrphans,
    LiveUnitsToo,
}

/// Runs the guards that ask whether a target is an orphan, and whether that is certain.
pub fn on_ownership(scan: &Scan, target: &Target<'_>, takes: Takes) -> Vec<Objection> {
    let finding = target.selected.finding();
    let Some(orphan) = finding.filter(|finding| finding.is_orphan()) else {
        return not_orphan(&target.selected, takes).into_iter().collect();
    };
    let objections = [
        unresolved(scan, orphan),
        no_history(scan, orphan),
        in_use(target),
    ];
    objections.into_iter().flatten().collect()
}

/// Objects to a state that a unit owns or might own, unless the command takes live units.
pub fn not_orphan(selected: &Selected<'_>, takes: Takes) -> Option<Objection> {
    let finding = match selected.owner {
        Owner::Nobody(finding) => finding,
        Owner::Live(_) if takes == Takes::LiveUnitsToo => return None,
        Owner::Live(_) => {
            let reason = format!("{} is a live unit, and this is its state.", selected.name());
            return Some(Guard::NotOrphan.objects(reason, "Rename or delete its folder first."));
        }
    };
    let remedy = match finding.status() {
        Status::Renamed { .. } | Status::Deleted { .. } | Status::Unclaimed => return None,
        Status::OtherEnvironment { .. } => {
            "Set that environment's variables, and name the unit. If it is retired, list the \
             others in environment blocks."
        }
        Status::OnBranch { .. } => "Merge or delete that branch first.",
        Status::Uncertain { .. } => "`tgorphan units` says how to resolve that unit.",
        Status::Owned { .. } | Status::Ignored | Status::Foreign => "Leave it alone.",
    };
    let status = finding.status().kind().name();
    let reason = format!("{} is {status}. {}", finding.state(), finding.advice.reason);
    Some(Guard::NotOrphan.objects(reason, remedy))
}

/// Objects to destroying a live unit with nobody there to say yes.
pub fn live(target: &Target<'_>, approval: Approval) -> Option<Objection> {
    if !target.is_live() || approval == Approval::Asked {
        return None;
    }
    let name = target.name();
    Some(Guard::Live.objects(
        format!("{name} is a live unit, so --auto-approve is not enough."),
        "Answer the question on a terminal.",
    ))
}

/// Objects to an orphan while some unit's address could be anything, or a folder is out of sight.
fn unresolved(scan: &Scan, orphan: &Finding) -> Option<Objection> {
    let bucket = &orphan.state().group.bucket;
    let could_own_anything_there = |unit: &&Unit| {
        let may_use_bucket = || {
            unit.might_own
                .iter()
                .any(|pattern| pattern.fits_bucket(bucket))
        };
        unit.role == Role::Unit && unit.blind && may_use_bucket()
    };
    let units = scan.tree.owners().filter(could_own_anything_there);
    let mut paths: Vec<&str> = units.map(|unit| unit.path.as_str()).collect();
    paths.extend(scan.tree.unseen.iter().map(|folder| folder.path.as_str()));
    if paths.is_empty() {
        return None;
    }
    let paths = some_of(paths, 3);
    Some(Guard::Unresolved.objects(
        format!("Nothing is known of the address of {paths}, which might be this one."),
        "`tgorphan plan` says how to resolve it. If it is never deployed, add it to ignore_units.",
    ))
}

/// Objects to an orphan that no known unit ever had.
fn no_history(scan: &Scan, orphan: &Finding) -> Option<Objection> {
    if *orphan.status() != Status::Unclaimed {
        return None;
    }
    let reason = format!(
        "No known unit ever had {}, so its owner, protections and providers are unknown.",
        orphan.state()
    );
    let remedy = match &scan.history.notes[..] {
        [] => "Make sure that no other repository writes it.".into(),
        limits_of_history => limits_of_history.join(" "),
    };
    Some(Guard::NoHistory.objects(reason, remedy))
}

/// Objects to an orphan that someone else has written well after its unit was removed.
fn in_use(target: &Target<'_>) -> Option<Objection> {
    let object = target.object.as_ref()?;
    let written = object.written?;
    let removed = target.former?.landed?;
    if object.is_written_by_us() || written.duration_since(removed) <= GRACE {
        return None;
    }
    let reason = format!(
        "The state of {} was written on {}, though the unit went on {}.",
        target.name(),
        written.strftime("%Y-%m-%d"),
        removed.strftime("%Y-%m-%d")
    );
    let remedy = "Find the branch, checkout or pipeline that still applies it.";
    Some(Guard::InUse.objects(reason, remedy))
}

/// Objects to destroying a renamed unit's resources while its successor may still need them.
pub fn renamed(names: &Names<'_>, target: &Target<'_>) -> Option<Objection> {
    let finding = target.selected.finding()?;
    let successor = printable(finding.status().successor()?);
    if !matches!(finding.action(), Action::Move | Action::Review) {
        return None;
    }
    let name = target.name();
    let command = command_for(names, finding)?;
    Some(Guard::Renamed.objects(
        format!("{name} was renamed to {successor}, which may still need these resources."),
        format!("Run `{command}`."),
    ))
}
