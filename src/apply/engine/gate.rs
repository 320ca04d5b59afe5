//! The gate. An engine's plan passes only if it is for the state that was judged, and gives each
//! instance exactly its treatment.

use crate::backend::Address;
use crate::engine::EnginePlan;
use crate::plan::Treatment;
use crate::plan::guards::Mismatch;
use crate::tfstate::{Instance, State};
use std::collections::{BTreeMap, BTreeSet};

/// Why a plan does not pass.
pub enum Fault<'a> {
    Mismatch(Mismatch<'a>),
    /// The provider cannot find these instances, so the plan drops them without deleting.
    AlreadyGone(Vec<String>),
}

/// What is expected of the objects at one address. A deposed object shares it with the current one.
struct Expected {
    treatment: Treatment,
    /// How many of them the plan has not been seen to treat yet.
    untreated: usize,
}

/// Holds a plan to the state at `address`, and to what was asked for each of its instances.
pub fn check<'a>(
    plan: &'a EnginePlan,
    address: &Address,
    state: &State,
    treatments: &BTreeMap<String, Treatment>,
) -> Result<(), Fault<'a>> {
    if plan.address.as_ref() != Some(address) {
        return Err(Fault::Mismatch(Mismatch::PlanForOtherState(
            plan.address.as_ref(),
        )));
    }
    if plan.lineage != state.lineage || plan.serial != state.serial {
        return Err(Fault::Mismatch(Mismatch::PlanForOtherVersion));
    }

    let mut expected = BTreeMap::<&str, Expected>::new();
    for instance in state.instances.iter() {
        let treatment = treatments.get(&instance.address).copied();
        let entry = expected.entry(&instance.address).or_insert(Expected {
            treatment: treatment.unwrap_or(Treatment::Untouched),
            untreated: 0,
        });
        entry.untreated += 1;
    }
    let unasked = tick_off_changes(plan, &moved_by_plan(plan, state), &mut expected);
    if !unasked.is_empty() {
        return Err(Fault::Mismatch(Mismatch::UnaskedChanges(unasked)));
    }

    let mut gone = Vec::new();
    for (address, expected) in expected {
        let is_gone = match expected.treatment {
            Treatment::Untouched => plan.vanished.iter().any(|vanished| vanished == address),
            // A `-destroy` plan shows what the provider cannot find only by not deleting it.
            Treatment::Destroy | Treatment::Forget => expected.untreated > 0,
        };
        if is_gone {
            gone.push(address.to_string());
        }
    }
    if gone.is_empty() {
        Ok(())
    } else {
        Err(Fault::AlreadyGone(gone))
    }
}

/// Returns the state's address for each instance that the plan deletes at another one.
///
/// A `-destroy` plan follows `moved` blocks without saying so. The instance is then the one of the
/// same type and ID whose own address the plan does not have.
fn moved_by_plan<'a>(plan: &'a EnginePlan, state: &'a State) -> BTreeMap<&'a str, &'a str> {
    let instances = state.instances.iter();
    let mut missing: Vec<&Instance> = instances
        .filter(|it| !it.deposed && !plan.remaining.contains(&it.address))
        .collect();
    let mut moved = BTreeMap::new();
    for deleted in &plan.refreshed {
        let is_it = |own: &&Instance| {
            own.has_type_of(deleted) && own.attributes.get("id") == deleted.attributes.get("id")
        };
        if state.objects_at(&deleted.address).is_empty()
            && let Some(position) = missing.iter().position(is_it)
        {
            moved.insert(&*deleted.address, &*missing.swap_remove(position).address);
        }
    }
    moved
}

/// Counts each change against what is expected, and says what the plan would do beyond that.
fn tick_off_changes(
    plan: &EnginePlan,
    moved: &BTreeMap<&str, &str>,
    expected: &mut BTreeMap<&str, Expected>,
) -> Vec<String> {
    let mut unasked = Vec::new();
    let mut changed = BTreeSet::new();
    for change in &plan.changes {
        let actions = change.actions.join(" and ");
        let treatment = match actions.as_str() {
            "no-op" => continue,
            "delete" => Some(Treatment::Destroy),
            "forget" => Some(Treatment::Forget),
            _ => None,
        };
        let in_plan = change.address.as_str();
        let in_state = moved.get(in_plan).copied().unwrap_or(in_plan);
        changed.insert(in_state);
        match expected.get_mut(in_state) {
            Some(own) if Some(own.treatment) == treatment && own.untreated > 0 => {
                own.untreated -= 1
            }
            _ => unasked.push(format!("{actions} {}", change.address)),
        }
    }
    for (address, own) in expected {
        let is_passed_over = plan.remaining.contains(*address) && !changed.contains(address);
        if own.treatment != Treatment::Untouched && is_passed_over {
            unasked.push(format!("leave {address} alone"));
        }
    }
    unasked
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::PlannedChange;
    use crate::tfstate::Content;

    #[derive(Debug, PartialEq)]
    enum Verdict {
        Passes,
        Mismatch,
        AlreadyGone,
    }

    fn change(address: &str, action: &str) -> PlannedChange {
        PlannedChange {
            address: address.into(),
            actions: vec![action.into()],
        }
    }

    /// `t.a` is to be destroyed with its deposed object, `t.b` forgotten, and `t.c` left alone.
    fn verdict_after(alter: fn(&mut EnginePlan)) -> Verdict {
        let address = Address::parse("gs://b/app/default.tfstate").unwrap();
        let instances = ["t.a", "t.a", "t.b", "t.c"].map(|address| Instance {
            address: address.into(),
            ..Instance::default()
        });
        let state = State {
            instances: instances.to_vec().into(),
            lineage: "l".into(),
            serial: 4,
            ..State::without_resources(Content::Resources)
        };
        let treatments = BTreeMap::from([
            ("t.a".into(), Treatment::Destroy),
            ("t.b".into(), Treatment::Forget),
            ("t.c".into(), Treatment::Untouched),
        ]);
        let mut plan = EnginePlan {
            address: Some(address.clone()),
            lineage: "l".into(),
            serial: 4,
            changes: vec![
                change("t.a", "delete"),
                change("t.a", "delete"),
                change("t.b", "forget"),
                change("t.c", "no-op"),
            ],
            refreshed: Vec::new(),
            vanished: Vec::new(),
            remaining: ["t.a", "t.b", "t.c"].map(String::from).into(),
        };
        alter(&mut plan);
        match check(&plan, &address, &state, &treatments) {
            Ok(()) => Verdict::Passes,
            Err(Fault::Mismatch(_)) => Verdict::Mismatch,
            Err(Fault::AlreadyGone(_)) => Verdict::AlreadyGone,
        }
    }

    #[test]
    fn only_the_exact_plan_passes() {
        type Alteration = fn(&mut EnginePlan);
        #[rustfmt::skip]
        let cases: [(Alteration, Verdict); 12] = [
            (|_| {}, Verdict::Passes),
            (|plan| plan.changes.retain(|each| each.address != "t.b"), Verdict::Mismatch),
            (|plan| plan.address = Address::parse("gs://b/app/blue.tfstate"), Verdict::Mismatch),
            (|plan| plan.lineage = "other".into(), Verdict::Mismatch),
            (|plan| plan.serial = 5, Verdict::Mismatch),
            (|plan| plan.changes[0] = change("t.a", "forget"), Verdict::Mismatch),
            (|plan| plan.changes[0].actions.push("create".into()), Verdict::Mismatch),
            (|plan| plan.changes[2] = change("t.b", "delete"), Verdict::Mismatch),
            (|plan| plan.changes[3] = change("t.c", "delete"), Verdict::Mismatch),
            (|plan| plan.changes.push(change("t.new", "create")), Verdict::Mismatch),
            (|plan| plan.changes = plan.changes.split_off(1), Verdict::AlreadyGone),
            (|plan| plan.vanished.push("t.c".into()), Verdict::AlreadyGone),
        ];
        for (row, (alter, expected)) in cases.into_iter().enumerate() {
            assert_eq!(verdict_after(alter), expected, "row {row}");
        }
    }
}
