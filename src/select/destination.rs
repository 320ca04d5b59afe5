//! What `--to` selects.

use super::paths::{GivenPath, ambiguous, can_be_named, prefer};
use crate::backend::{Address, StateRef};
use crate::base::Result;
use crate::base::text::printable;
use crate::terragrunt::{Tree, Unit};
use miette::bail;

/// Returns the one live unit that a name fits, anywhere in the tree. The name is a path, the last
/// segments of one, or the address of the unit's default workspace.
pub fn live_unit<'a>(tree: &'a Tree, name: &str) -> Result<&'a Unit> {
    let given = GivenPath::new(tree, name);
    let address = default_workspace_named_by(name)?;
    let has_given_address = |unit: &Unit| {
        let is_own = |given: &StateRef| {
            let own = unit.state().map(|own| (&own.group.bucket, &own.group.key));
            own == Some((&given.group.bucket, &given.group.key))
        };
        address.as_ref().is_some_and(is_own)
    };
    let mut fitting: Vec<&Unit> = tree
        .units
        .iter()
        .filter(|unit| can_be_named(unit))
        .filter(|unit| given.fits(&unit.path) || has_given_address(unit))
        .collect();

    // A whole path wins, unless it leads away from a unit that fits in the working directory.
    let fits_one_here = fitting.iter().any(|unit| tree.is_in_focus(&unit.path));
    if tree.is_in_focus(&given.path) || !fits_one_here {
        prefer(&mut fitting, |unit| unit.path == given.path);
    }
    match fitting[..] {
        [unit] => Ok(unit),
        [] => bail!(
            help = "`tgorphan units` lists them.",
            "`{}` fits no live unit",
            printable(name)
        ),
        ref several => {
            let paths = several.iter().map(|unit| printable(&unit.path).into());
            Err(ambiguous(name, paths))
        }
    }
}

/// Returns `None` for a name that is no address, and fails for that of a named workspace.
fn default_workspace_named_by(name: &str) -> Result<Option<StateRef>> {
    let Some(address) = Address::parse(name) else {
        return Ok(None);
    };
    match StateRef::at(&address) {
        Some(state) if state.is_default_workspace() => Ok(Some(state)),
        _ => bail!(
            help = "Give the unit's path.",
            "--to names a unit, and each workspace keeps its name"
        ),
    }
}
