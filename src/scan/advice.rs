//! The action that settles each finding, the reason for it, and the command.

use super::finding::Succession;
use super::{Action, Finding, Scan, Status};
use crate::base::text::{command, printable, shell_flag, some_of, unlock_command};
use crate::select::{Names, Prefer};
use crate::terragrunt::Tree;
use crate::tfstate::Content;
use rustc_hash::FxHashMap;

pub fn advise(scan: &mut Scan) {
    for finding in &mut scan.findings {
        (finding.action, finding.reason) = if finding.is_orphan() {
            orphan_action(finding)
        } else {
            (Action::None, innocence(finding, &scan.tree))
        };
        let lookalikes = finding
            .former
            .map_or(&[][..], |index| &scan.history.formers[index].lookalikes);
        if finding.action == Action::Destroy
            && finding.status == Status::Deleted
            && !lookalikes.is_empty()
        {
            finding.reason += &format!(
                " The same change added {}; if that is this unit, move it instead.",
                some_of(lookalikes, 3)
            );
        }
    }
    warn_of_rivals(&mut scan.findings);
    let mut actions = FxHashMap::<_, Vec<Action>>::default();
    scan.findings.iter().for_each(|finding| {
        actions
            .entry(finding.address.home())
            .or_default()
            .push(finding.action)
    });
    let names = std::cell::LazyCell::new(|| Names::new(scan));
    let commands = scan.findings.iter().map(|finding| {
        let siblings = &actions[&finding.address.home()];
        let alone = siblings.iter().any(|action| *action != finding.action)
            || (finding.action == Action::Unlock && siblings.len() > 1);
        let unit = |prefer: Prefer| names.shortest(finding, prefer, alone);
        Some(match finding.action {
            Action::None => return None,
            Action::Prune => "tgorphan prune".into(),
            Action::Review => command("show", &unit(Prefer::Neither)),
            Action::Unlock => unlock_command(&unit(Prefer::Neither), &finding.lock.as_ref()?.id),
            Action::Move => {
                format!(
                    "{} {}",
                    command("move", &unit(Prefer::Orphans)),
                    shell_flag("--to", finding.successor.as_ref()?)
                )
            }
            Action::Forget | Action::Destroy => {
                command(finding.action.name(), &unit(Prefer::Neither))
            }
        })
    });
    let commands: Vec<Option<String>> = commands.collect();
    scan.findings
        .iter_mut()
        .zip(commands)
        .for_each(|(finding, command)| finding.command = command);
}

/// After two renames, two orphans may both be advised to move to one place.
fn warn_of_rivals(findings: &mut [Finding]) {
    let mut bound_for = FxHashMap::<_, usize>::default();
    for finding in findings
        .iter()
        .filter(|finding| finding.action == Action::Move)
    {
        *bound_for
            .entry(finding.successor_address.clone())
            .or_default() += 1;
    }
    for finding in findings.iter_mut().filter(|finding| {
        finding.action == Action::Move && bound_for[&finding.successor_address] > 1
    }) {
        finding.reason +=
            " Another orphan has the same successor. Move only the one that was applied last.";
    }
}

fn orphan_action(finding: &Finding) -> (Action, String) {
    let Some(state) = &finding.state else {
        return (Action::Review, "The state could not be fetched.".into());
    };
    let successor = printable(finding.successor.as_deref().unwrap_or_default());
    let theirs = if let Succession::Present(fetched) = &finding.succession {
        Some(&fetched.state)
    } else {
        None
    };
    let vacant = matches!(finding.succession, Succession::Absent)
        || theirs.is_some_and(|state| state.content.is_vacant());
    let (action, reason) = match (state.content, theirs) {
        (Content::Absent, _) => (Action::Unlock, "There is a lock, but no state."),
        (Content::Empty, _) => (Action::Prune, "The state is empty."),
        _ if vacant => {
            return (
                Action::Move,
                format!("{successor} has no state yet, so applying it would start from nothing."),
            );
        }
        (Content::Encrypted, _) => (
            Action::Review,
            "The state is encrypted by OpenTofu, so what it tracks is unknown.",
        ),
        (Content::Unreadable, _) => {
            return (
                Action::Review,
                format!(
                    "The state cannot be read: {}.",
                    state.flaw.as_deref().unwrap_or_default()
                ),
            );
        }
        _ if finding.status == Status::Unclaimed => (
            Action::Review,
            "It lies among this tree's states, but no known unit ever had it.",
        ),
        (Content::Outputs, _) => (
            Action::Forget,
            "The state holds only outputs or data sources.",
        ),
        _ if finding.status == Status::Deleted => {
            (Action::Destroy, "Nothing manages these resources any more.")
        }
        (_, Some(theirs)) if theirs.content.is_legible() => {
            let (shared, all) = (state.shared_with(theirs), state.instances.len());
            return if shared == all {
                (
                    Action::Forget,
                    format!(
                        "{successor} tracks all of these too. Destroying them here would destroy them there."
                    ),
                )
            } else if state.is_replaced_by(theirs) {
                (
                    Action::Destroy,
                    format!("{successor} has made resources of its own, and these are left over."),
                )
            } else {
                (
                    Action::Review,
                    format!(
                        "{successor} has a state that tracks {shared} of these {all}, as after a half-applied rename."
                    ),
                )
            };
        }
        _ => {
            return (
                Action::Review,
                format!("The state that {successor} has in this environment is not known."),
            );
        }
    };
    (action, reason.into())
}

fn innocence(finding: &Finding, tree: &Tree) -> String {
    let path = finding.unit.as_deref().unwrap_or_default();
    let unit = printable(path);
    match (finding.status, tree.unit(path)) {
        (Status::OnBranch, _) => {
            format!(
                "The branch {} adds {unit}.",
                printable(finding.branch.as_deref().unwrap_or_default())
            )
        }
        (Status::OtherEnvironment, Some(live)) if !live.variables.is_empty() => {
            format!(
                "{unit} would own it with another value for {}.",
                some_of(&live.variables, 3)
            )
        }
        (Status::OtherEnvironment, _) => format!("{unit} would own it with other variables."),
        (_, Some(live)) if !live.is_unresolved() => {
            format!("{unit} might own it, in a way that cannot be seen from here.")
        }
        (_, Some(_)) => format!("{unit} is unresolved, and might own it."),
        (_, None) => format!("Something in {unit} might own it."),
    }
}
