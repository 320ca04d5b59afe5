//! What `destroy --orphans` takes.

use crate::base::Result;
use crate::base::text::printable;
use crate::scan::{Action, Claimants, Finding};
use crate::select::{Names, Naming, Selected, command_for};
use crate::terragrunt::Unit;

/// Returns the orphans whose action is `destroy` or `prune`, but for any that the remote's default
/// branch still declares. Each orphan that is left gets a note.
pub fn select<'a>(names: &Names<'a>, notes: &mut Vec<String>) -> Result<Vec<Selected<'a>>> {
    let scan = names.scan;
    let default_branch = scan.history.units_on_default_branch(&scan.tree)?;
    let (branch, declared) = default_branch.unwrap_or_default();
    let claimants = Claimants::new(&declared);
    let is_still_declared = |orphan: &Finding| {
        let is_same_unit = |unit: &Unit| orphan.status().unit() == Some(&unit.path);
        let is_unresolved_there = declared
            .iter()
            .any(|unit| unit.is_unresolved() && is_same_unit(unit));
        is_unresolved_there || claimants.find(&orphan.state().group).is_some()
    };

    let mut selected = Vec::new();
    for orphan in scan.orphans() {
        let name = match orphan.status().unit() {
            Some(unit) => printable(unit).into(),
            None => orphan.state().to_string(),
        };
        if !matches!(orphan.action(), Action::Destroy | Action::Prune) {
            let command = command_for(names, orphan).unwrap_or_else(|| "tgorphan plan".into());
            notes.push(format!("{name} is left alone. It calls for `{command}`."));
        } else if is_still_declared(orphan) {
            let branch = printable(&branch);
            notes.push(format!(
                "{name} is left alone, because {branch} still declares it."
            ));
        } else {
            selected.push(Selected::of_finding(orphan, Naming::InBulk));
        }
    }
    Ok(selected)
}
