//! The gate: a plan passes only if it is for the judged state, and gives each instance exactly its treatment.

use super::treatments::Treatment;
use crate::backend::Address;
use crate::base::text::some_of;
use crate::change::{Guard, Objection};
use crate::engine::EnginePlan;
use crate::tfstate::State;
use std::collections::BTreeMap;

const WAY: &str = "Nothing was applied. --from state plans without the unit's own resources, and --keep spares one.";

pub fn check(
    plan: &EnginePlan,
    address: &Address,
    state: &State,
    treatments: &[Treatment],
) -> Vec<Objection> {
    let mismatch = |why: String| vec![Guard::PlanMismatch.objects(why, WAY)];
    if plan.address.as_ref() != Some(address) {
        return mismatch(format!(
            "The plan is for {}, not for {address}.",
            plan.address
                .as_ref()
                .map_or("another backend".into(), Address::to_string)
        ));
    }
    if (&plan.lineage, plan.serial) != (&state.lineage, state.serial) {
        return mismatch(format!(
            "The plan was made from another version of {address}."
        ));
    }

    // A deposed object shares its address with the current one, so each address has a count.
    let mut expected = BTreeMap::<&str, (Treatment, usize)>::new();
    for (instance, treatment) in state.instances.iter().zip(treatments) {
        expected
            .entry(&instance.address)
            .or_insert((*treatment, 0))
            .1 += 1;
    }
    let mut wrong = Vec::new();
    for change in plan
        .changes
        .iter()
        .filter(|change| change.actions != ["no-op"])
    {
        match (
            expected.get_mut(change.address.as_str()),
            change.actions.join(" and ").as_str(),
        ) {
            (Some((Treatment::Destroy, left @ 1..)), "delete")
            | (Some((Treatment::Forget, left @ 1..)), "forget") => *left -= 1,
            (_, actions) => wrong.push(format!("{actions} {}", change.address)),
        }
    }
    for (address, (treatment, left)) in &expected {
        if *treatment != Treatment::Untouched
            && *left > 0
            && plan.remaining.contains(*address)
            && !plan
                .changes
                .iter()
                .any(|change| change.address == *address && change.actions != ["no-op"])
        {
            wrong.push(format!("leave {address} alone"));
        }
    }
    if !wrong.is_empty() {
        return mismatch(format!(
            "The plan for {address} would {}, which was not asked for.",
            some_of(wrong, 5)
        ));
    }

    // A `-destroy` plan shows a resource that the provider cannot find only by not deleting it.
    let is_gone = |(address, (treatment, left)): &(&&str, &(Treatment, usize))| match treatment {
        Treatment::Untouched => plan.vanished.iter().any(|vanished| vanished == **address),
        _ => *left > 0,
    };
    let gone: Vec<&str> = expected
        .iter()
        .filter(is_gone)
        .map(|(address, _)| *address)
        .collect();
    let why = format!(
        "The provider cannot find {} of {address}, so the state would lose track without deleting.",
        some_of(&gone, 5)
    );
    let way =
        "Check the project, region, credentials and endpoint: a wrong one looks just like this.";
    (!gone.is_empty())
        .then(|| Guard::AlreadyGone.objects(why, way))
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::PlannedChange;
    use crate::tfstate::{Content, Instance};

    fn guards(change: impl FnOnce(&mut EnginePlan)) -> Vec<Guard> {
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
        let changes = [
            ("t.a", "delete"),
            ("t.a", "delete"),
            ("t.b", "forget"),
            ("t.c", "no-op"),
        ];
        let changes = changes.map(|(address, action)| PlannedChange {
            address: address.into(),
            actions: vec![action.into()],
        });
        let mut plan = EnginePlan {
            address: Some(address.clone()),
            lineage: "l".into(),
            serial: 4,
            changes: changes.into(),
            vanished: Vec::new(),
            remaining: ["t.a", "t.b", "t.c"].map(String::from).into(),
        };
        change(&mut plan);
        let treatments = [
            Treatment::Destroy,
            Treatment::Destroy,
            Treatment::Forget,
            Treatment::Untouched,
        ];
        check(&plan, &address, &state, &treatments)
            .iter()
            .map(|objection| objection.guard)
            .collect()
    }

    #[test]
    fn only_the_exact_plan_passes() {
        assert_eq!(guards(|_| {}), []);
        let mismatches: [fn(&mut EnginePlan); 9] = [
            |plan| drop(plan.changes.remove(2)),
            |plan| {
                plan.address = plan
                    .address
                    .as_ref()
                    .map(|address| address.in_workspace("blue"))
            },
            |plan| plan.lineage = "other".into(),
            |plan| plan.serial = 5,
            |plan| plan.changes[0].actions = vec!["forget".into()],
            |plan| plan.changes[0].actions.push("create".into()),
            |plan| plan.changes[2].actions = vec!["delete".into()],
            |plan| plan.changes[3].actions = vec!["delete".into()],
            |plan| {
                plan.changes.push(PlannedChange {
                    address: "t.new".into(),
                    actions: vec!["create".into()],
                })
            },
        ];
        mismatches
            .into_iter()
            .for_each(|change| assert_eq!(guards(change), [Guard::PlanMismatch]));
        assert_eq!(
            guards(|plan| drop(plan.changes.remove(0))),
            [Guard::AlreadyGone]
        );
        assert_eq!(
            guards(|plan| plan.vanished.push("t.c".into())),
            [Guard::AlreadyGone]
        );
    }
}
