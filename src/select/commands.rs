//! The command that settles a finding. It must work as printed, and touch nothing else.

use super::names::{Names, Prefer};
use crate::base::text::{command, shell_flag, unlock_command};
use crate::scan::{Action, Finding};

/// Returns the command that carries out a finding's action, or `None` if it needs none.
pub fn command_for(names: &Names<'_>, finding: &Finding) -> Option<String> {
    let unit = |preference: Prefer| unit_argument(names, finding, preference);
    let is_declared = finding.declaration().is_some();
    let text = match finding.action() {
        Action::None => return None,
        Action::Move | Action::Destroy | Action::Forget if is_declared => "tgorphan apply".into(),
        Action::Prune => "tgorphan prune".into(),
        Action::Review => command("show", &unit(Prefer::Neither)),
        Action::Forget => command("forget", &unit(Prefer::Neither)),
        Action::Destroy => command("destroy", &unit(Prefer::Neither)),
        Action::Unlock => {
            let lock = finding.evidence.lock.as_ref()?;
            unlock_command(&unit(Prefer::Neither), &lock.id.0)
        }
        Action::Move => {
            let to = shell_flag("--to", finding.status().successor()?);
            format!("{} {to}", command("move", &unit(Prefer::Orphans)))
        }
    };
    Some(text)
}

/// Returns what to give `--unit`: the former unit's path if that is safe, and else the address.
fn unit_argument(names: &Names<'_>, finding: &Finding, preference: Prefer) -> String {
    if let Some(path) = finding.status().unit()
        && suits_every_workspace(names, finding)
        && selects_its_group_alone(names, path, finding, preference)
    {
        return path.into();
    }
    finding.state().address.url()
}

/// A path selects all of an orphan's workspaces, so one command must be right for them all.
fn suits_every_workspace(names: &Names<'_>, finding: &Finding) -> bool {
    let workspaces = names.findings_in(&finding.state().group);
    let have_one_action = workspaces
        .iter()
        .all(|other| other.action() == finding.action());
    let unlocks_one_of_several = finding.action() == Action::Unlock && workspaces.len() > 1;
    have_one_action && !unlocks_one_of_several
}

fn selects_its_group_alone(
    names: &Names<'_>,
    path: &str,
    finding: &Finding,
    preference: Prefer,
) -> bool {
    match names.by_name(path, preference)[..] {
        [entry] => entry
            .findings()
            .iter()
            .any(|other| other.state() == finding.state()),
        _ => false,
    }
}
