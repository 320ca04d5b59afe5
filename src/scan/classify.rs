//! Gives every state a status. It is a pure function of the inventory.

use super::claimants::Claimants;
use super::claims;
use super::inventory::Inventory;
use super::namespace::Placement;
use super::status::{FormerId, Status};
use crate::backend::StateRef;
use crate::terragrunt::Unit;
use std::cell::LazyCell;

/// A unit that another branch adds or changes.
pub struct BranchUnit {
    pub branch: String,
    pub unit: Unit,
}

/// Gives a status to a state, or leaves it to the next rule.
type Rule<'a> = &'a dyn Fn(&StateRef) -> Option<Status>;

/// Returns every state and every lone lock of the judged buckets with its status, sorted by
/// address.
///
/// Reading the branches is slow, so `branches` is called only if some state has no other
/// explanation.
pub fn classify(
    inventory: &Inventory<'_>,
    branches: impl FnOnce() -> Vec<BranchUnit>,
) -> Vec<(StateRef, Status)> {
    let owners = claims::owners(inventory);
    let other_environments = claims::owners_in_other_environments(inventory);
    let possible_owners = claims::possible_owners(inventory);
    let former_owners = claims::former_owners(inventory);
    let branch_units = LazyCell::new(branches);
    let on_branches = LazyCell::new(|| Claimants::new(branch_units.iter().map(|each| &each.unit)));

    let owned = |state: &StateRef| {
        let unit = owners.find(&state.group)?.into();
        Some(Status::Owned { unit })
    };
    let ignored = |state: &StateRef| {
        let is_ignored = inventory.settings.ignores_state(state);
        is_ignored.then_some(Status::Ignored)
    };
    let other_environment = |state: &StateRef| {
        let unit = other_environments.find(&state.group)?.into();
        Some(Status::OtherEnvironment { unit })
    };
    let uncertain = |state: &StateRef| {
        let unit = possible_owners.find(&state.group)?.into();
        Some(Status::Uncertain { unit })
    };
    let renamed_or_deleted = |state: &StateRef| {
        let former = former_owners.find(&state.group)?;
        Some(status_from_history(inventory, former))
    };
    let on_branch = |state: &StateRef| {
        let BranchUnit { branch, unit } = &branch_units[on_branches.find(&state.group)?];
        Some(Status::OnBranch {
            unit: unit.path.clone(),
            branch: branch.clone(),
        })
    };
    let unclaimed = |state: &StateRef| {
        let is_in_namespace = inventory.namespaces.placement_of(state) != Placement::Outside;
        is_in_namespace.then_some(Status::Unclaimed)
    };
    let foreign = |_: &StateRef| Some(Status::Foreign);

    // What a live unit owns, or might own, always outranks history.
    let rules: [Rule<'_>; 8] = [
        &owned,
        &ignored,
        &other_environment,
        &uncertain,
        &renamed_or_deleted,
        &on_branch,
        &unclaimed,
        &foreign,
    ];
    let listing = inventory.listing;
    let mut verdicts: Vec<(StateRef, Status)> = listing
        .addresses()
        .filter(|address| inventory.judged_buckets.contains(&address.bucket))
        .filter_map(|address| first_verdict(&rules, listing.readings(address)))
        .collect();
    verdicts.sort_by(|(first, _), (second, _)| first.cmp(second));
    verdicts
}

/// Returns the status from the first rule that fits any reading of one object's name.
fn first_verdict(rules: &[Rule<'_>], mut readings: Vec<StateRef>) -> Option<(StateRef, Status)> {
    for rule in rules {
        for (position, state) in readings.iter().enumerate() {
            if let Some(status) = rule(state) {
                return Some((readings.swap_remove(position), status));
            }
        }
    }
    None
}

fn status_from_history(inventory: &Inventory<'_>, id: FormerId) -> Status {
    let former = inventory.former(id);
    let unit = former.unit.path.clone();
    match &former.successor {
        Some(successor) => Status::Renamed {
            unit,
            former: id,
            to: successor.clone(),
        },
        None => Status::Deleted { unit, former: id },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Layout;
    use crate::scan::testing::*;
    use crate::terragrunt::Role;

    /// Returns the status of `live/app`, as its name and then the units that it names.
    fn verdict_on_app(example: &Example, on_branch: Vec<Unit>) -> String {
        let branches = || {
            let on_feature = |unit| BranchUnit {
                branch: "feature".into(),
                unit,
            };
            on_branch.into_iter().map(on_feature).collect()
        };
        let verdicts = example.with_inventory(|inventory| classify(inventory, branches));
        let [(_, status)] = &verdicts[..] else {
            panic!("{verdicts:?}");
        };
        let words = [
            Some(status.kind().name()),
            status.unit(),
            status.successor(),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_state_gets_the_first_status_that_fits() {
        let app = || unit("app", "live/app");
        let other = || unit("other", "live/other");
        let parent = |unit| with_role(Role::Parent, unit);
        #[rustfmt::skip]
        let cases = [
            // The live units, the former ones, those on a branch, and the verdict on live/app.
            (vec![app()], vec![], vec![], "owned app"),
            (vec![app()], vec![deleted(unit("old", "live/app"))], vec![], "owned app"),
            (vec![parent(app())], vec![], vec![], "owned app"),
            (vec![unit("app", r"live\app")], vec![], vec![], "owned app"),
            (vec![varying("app", "dev/app", "*/app")], vec![deleted(app())], vec![],
                "other-environment app"),
            (vec![unresolved("new", "live/*")], vec![deleted(app())], vec![], "uncertain new"),
            (vec![blind("app")], vec![deleted(unit("app", "live/app"))], vec![], "uncertain app"),
            (vec![blind("db")], vec![deleted(unit("db", "live/app"))], vec![], "uncertain db"),
            (vec![other(), parent(unresolved("root", "#"))], vec![], vec![], "unclaimed"),
            (vec![other()], vec![renamed(app(), "other")], vec![], "renamed app other"),
            (vec![other()], vec![deleted(app())], vec![], "deleted app"),
            (vec![other()], vec![deleted(unit("newer", "live/app")), deleted(app())], vec![],
                "deleted newer"),
            (vec![other()], vec![deleted(varying("app", "dev/app", "*/app"))], vec![],
                "deleted app"),
            (vec![other()], vec![deleted(varying("app", "dev/app", "#/app"))], vec![], "unclaimed"),
            (vec![other()], vec![deleted(parent(app()))], vec![], "unclaimed"),
            (vec![other()], vec![], vec![app()], "on-branch app"),
            (vec![other()], vec![deleted(app())], vec![app()], "deleted app"),
            (vec![other()], vec![], vec![], "unclaimed"),
            (vec![unit("other", "team/other")], vec![], vec![], "foreign"),
            (vec![unit("live", "live")], vec![], vec![], "unclaimed"),
        ];
        for (row, (units, formers, on_branch, expected)) in cases.into_iter().enumerate() {
            let example = Example::new(units, formers, &["live/app/blue.tfstate"]);
            assert_eq!(verdict_on_app(&example, on_branch), expected, "row {row}");
        }
    }

    #[test]
    fn branches_are_not_read_while_every_state_is_explained() {
        let example = Example::new(
            vec![unit("app", "live/app")],
            vec![deleted(unit("db", "live/db"))],
            &["live/app/default.tfstate", "live/db/default.tfstate"],
        );
        let verdicts = example
            .with_inventory(|inventory| classify(inventory, || panic!("the branches were read")));
        assert_eq!(verdicts.len(), 2);
    }

    #[test]
    fn an_object_is_owned_if_any_reading_of_its_name_is() {
        let layout = Layout::S3 {
            workspace_prefix: String::new(),
        };
        let example = Example::in_layout(
            layout.clone(),
            vec![unit_in(layout.clone(), "app", "app/state")],
            vec![deleted(unit_in(layout, "blue/app", "blue/app/state"))],
            &["blue/app/state"],
        );
        assert_eq!(verdict_on_app(&example, Vec::new()), "owned app");
    }
}
