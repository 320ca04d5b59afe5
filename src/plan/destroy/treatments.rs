//! Decides what becomes of each instance under `--only`, `--keep` and `keep`.

use super::links::{Links, Need, Ties};
use crate::base::text::some_of;
use crate::plan::steps::Treatment;
use crate::tfstate::{Index, Instance, Relation, Selector};
use std::collections::{BTreeMap, BTreeSet};

/// The treatment of each instance of one state.
pub struct Decision {
    pub treatments: BTreeMap<String, Treatment>,
    /// What was added to the selection, and why.
    pub notes: Vec<String>,
}

/// Why an instance leaves the state. An earlier variant is the better reason.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leaves {
    /// It was named, or the whole state was.
    Named,
    /// It depends on an instance that leaves.
    Dependent,
    /// It depends on one of several instances, only some of which leave.
    PossibleDependent,
}

/// Why an instance keeps running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    Named,
    /// It lies inside an instance that was named.
    Contents,
    /// A kept instance depends on it.
    Dependency,
}

/// Forgets the instances that `only` names, and nothing with them.
pub fn for_forget(instances: &[Instance], only: &[Selector]) -> Decision {
    let treatment = |instance: &Instance| {
        if only
            .iter()
            .any(|selector| selector.selects(&instance.address))
        {
            Treatment::Forget
        } else {
            Treatment::Untouched
        }
    };
    Decision {
        treatments: by_address(instances, instances.iter().map(treatment)),
        notes: Vec::new(),
    }
}

/// Destroys what `only` names with its dependents, or everything if it is empty. Of those, it
/// forgets what `keep` names, with its contents and the dependencies of both.
pub fn for_destroy(instances: &[Instance], only: &[Selector], keep: &[&Selector]) -> Decision {
    let links = Links::new(instances);
    let leaving = leaving(instances, &links, only);
    let kept = kept(instances, keep, |position| {
        // Beside `--only`, keeping is narrowed to instances just as destroying is.
        if only.is_empty() {
            return links.all_dependencies(position);
        }
        let needs = links.needs(position);
        needs.iter().flat_map(Need::instances).copied().collect()
    });

    let mut treatments = Vec::new();
    let mut dependents = BTreeSet::new();
    let mut possible_dependents = BTreeSet::new();
    let mut kept_contents = BTreeSet::new();
    let mut kept_dependencies = BTreeSet::new();
    for (position, instance) in instances.iter().enumerate() {
        let (treatment, to_note) = match (leaving[position], kept[position]) {
            (None, _) => (Treatment::Untouched, None),
            (Some(_), Some(Kept::Named)) => (Treatment::Forget, None),
            (Some(_), Some(Kept::Contents)) => (Treatment::Forget, Some(&mut kept_contents)),
            (Some(_), Some(Kept::Dependency)) => (Treatment::Forget, Some(&mut kept_dependencies)),
            (Some(Leaves::Named), None) => (Treatment::Destroy, None),
            (Some(Leaves::Dependent), None) => (Treatment::Destroy, Some(&mut dependents)),
            (Some(Leaves::PossibleDependent), None) => {
                (Treatment::Destroy, Some(&mut possible_dependents))
            }
        };
        treatments.push(treatment);
        if let Some(addresses) = to_note {
            addresses.insert(&instance.address);
        }
    }

    let explanations = [
        (
            dependents,
            "These go too, because they depend on what was named",
        ),
        (
            possible_dependents,
            "The state does not say which instance these depend on, so they all go",
        ),
        (
            kept_contents,
            "These are kept too, because they lie inside a kept resource",
        ),
        (
            kept_dependencies,
            "These are kept too, because a kept resource depends on them",
        ),
    ];
    let mut notes = Vec::new();
    for (addresses, explanation) in explanations {
        if !addresses.is_empty() {
            notes.push(format!("{explanation}: {}.", some_of(addresses, 20)));
        }
    }
    Decision {
        treatments: by_address(instances, treatments),
        notes,
    }
}

/// Returns, for each of several states, the addresses of its instances that lie inside a resource
/// that another of them keeps. Each state comes with the selectors that say what it keeps.
pub fn inside_kept_elsewhere(states: &[(&[Instance], Vec<Selector>)]) -> Vec<Vec<String>> {
    let mut containers = Vec::new();
    for (number, (instances, keep)) in states.iter().enumerate() {
        let named = instances
            .iter()
            .filter(|instance| is_kept_by_name(instance, keep));
        containers.extend(named.map(|instance| (number, instance)));
    }
    if containers.is_empty() || states.len() == 1 {
        return vec![Vec::new(); states.len()];
    }
    let index = Index::new(containers.iter().map(|&(_, instance)| instance));

    let mut all = Vec::new();
    for (number, (instances, _)) in states.iter().enumerate() {
        let is_inside = |instance: &&Instance| {
            let mut ties = index.ties_of(instance).into_iter();
            ties.any(|tie| tie.relation == Relation::Inside && containers[tie.position].0 != number)
        };
        let inside = instances.iter().filter(is_inside);
        all.push(inside.map(|instance| instance.address.clone()).collect());
    }
    all
}

fn is_kept_by_name<'a>(instance: &Instance, keep: impl IntoIterator<Item = &'a Selector>) -> bool {
    let mut selectors = keep.into_iter();
    instance.skip_destroy || selectors.any(|selector| selector.selects(&instance.address))
}

/// A deposed object shares the address of the current one, which comes first and decides for both.
fn by_address(
    instances: &[Instance],
    treatments: impl IntoIterator<Item = Treatment>,
) -> BTreeMap<String, Treatment> {
    let mut by_address = BTreeMap::new();
    for (instance, treatment) in instances.iter().zip(treatments) {
        by_address
            .entry(instance.address.clone())
            .or_insert(treatment);
    }
    by_address
}

/// Returns, for each instance, why it leaves the state.
fn leaving(instances: &[Instance], links: &Links<'_>, only: &[Selector]) -> Vec<Option<Leaves>> {
    let mut leaving = Vec::new();
    let mut staying = Vec::new();
    for (position, instance) in instances.iter().enumerate() {
        if only.is_empty()
            || only
                .iter()
                .any(|selector| selector.selects(&instance.address))
        {
            leaving.push(Some(Leaves::Named));
        } else {
            leaving.push(None);
            staying.push((position, links.needs(position)));
        }
    }
    // Each round adds the instances that depend on those of the rounds before.
    loop {
        let mut added = Vec::new();
        for (position, needs) in &staying {
            let reasons = needs
                .iter()
                .filter_map(|need| reason_to_leave(need, &leaving));
            if let Some(reason) = reasons.min() {
                added.push((*position, reason));
            }
        }
        if added.is_empty() {
            return leaving;
        }
        for (position, reason) in added {
            leaving[position] = Some(reason);
        }
        staying.retain(|(position, _)| leaving[*position].is_none());
    }
}

fn reason_to_leave(need: &Need, leaving: &[Option<Leaves>]) -> Option<Leaves> {
    let leaves = |position: &usize| leaving[*position].is_some();
    if !need.instances().iter().any(leaves) {
        return None;
    }
    match need {
        Need::AnyOf(candidates) if !candidates.iter().all(leaves) => {
            Some(Leaves::PossibleDependent)
        }
        Need::AnyOf(_) | Need::Mentioned(_) => Some(Leaves::Dependent),
    }
}

/// Returns, for each instance, why it must keep running.
fn kept(
    instances: &[Instance],
    keep: &[&Selector],
    dependencies_of: impl Fn(usize) -> Vec<usize>,
) -> Vec<Option<Kept>> {
    let mut kept = vec![None; instances.len()];
    for (position, instance) in instances.iter().enumerate() {
        if is_kept_by_name(instance, keep.iter().copied()) {
            kept[position] = Some(Kept::Named);
        }
    }
    if kept.iter().all(Option::is_none) {
        return kept;
    }

    // Contents come first, since a network that is kept only for one server must not keep the rest.
    let ties = Ties::new(instances);
    spread(&mut kept, Kept::Contents, |position| {
        ties.contents[position].clone()
    });
    spread(&mut kept, Kept::Dependency, |position| {
        [dependencies_of(position), ties.needs[position].clone()].concat()
    });
    kept
}

/// Keeps, for one reason, all that can be reached from the instances that are kept so far.
fn spread(kept: &mut [Option<Kept>], reason: Kept, reached_from: impl Fn(usize) -> Vec<usize>) {
    let mut pending: Vec<usize> = (0..kept.len())
        .filter(|&position| kept[position].is_some())
        .collect();
    while let Some(position) = pending.pop() {
        for reached in reached_from(position) {
            if kept[reached].is_none() {
                kept[reached] = Some(reason);
                pending.push(reached);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value as Json, json};

    fn instance(address: &str, attributes: Json, dependencies: &[&str]) -> Instance {
        let kind = address.rsplit('.').nth(1).unwrap();
        Instance {
            dependencies: dependencies.iter().map(ToString::to_string).collect(),
            ..Instance::new(address, kind, &attributes)
        }
    }

    /// `only` and `keep` are one selector each, or empty.
    fn treated(instances: &[Instance], only: &str, keep: &str, wanted: Treatment) -> Vec<String> {
        let selector = |text: &str| (!text.is_empty()).then(|| Selector::new(text).unwrap());
        let keep = selector(keep);
        let keep: Vec<&Selector> = keep.iter().collect();
        let mut treatments = for_destroy(instances, selector(only).as_slice(), &keep).treatments;
        treatments.retain(|_, treatment| *treatment == wanted);
        treatments.into_keys().collect()
    }

    #[test]
    fn only_follows_values_through_a_chain_and_takes_all_where_there_are_none() {
        let mut all = Vec::new();
        for n in [1, 10] {
            let vm = json!({"id": format!("vm-{n}"), "zone": "same"});
            let role = json!({"id": format!("role{n}x"), "on": format!("z/vm-{n}")});
            let grant = json!({"role": format!("role{n}x")});
            let blind = json!({"zone": "same"});
            all.push(instance(&format!("t.vm[{n}]"), vm, &[]));
            all.push(instance(&format!("t.role[{n}]"), role, &["t.vm"]));
            all.push(instance(
                &format!("t.grant[{n}]"),
                grant,
                &["t.role", "t.vm"],
            ));
            all.push(instance(&format!("t.blind[{n}]"), blind, &["t.vm"]));
        }
        assert_eq!(
            treated(&all, "t.vm[1]", "", Treatment::Destroy),
            [
                "t.blind[10]",
                "t.blind[1]",
                "t.grant[1]",
                "t.role[1]",
                "t.vm[1]"
            ]
        );
        assert_eq!(
            treated(&all, "t.vm[1]", "t.role[1]", Treatment::Forget),
            ["t.role[1]", "t.vm[1]"]
        );
    }

    #[test]
    fn a_dependency_stays_within_its_own_instance_of_a_module() {
        let mut all = vec![instance("t.net", json!({}), &[])];
        for call in ["m[0]", "m[1]"] {
            let vm = format!("module.{call}.module.inner.t.vm");
            let disk = format!("module.{call}.t.disk");
            all.push(instance(&vm, json!({}), &["t.net"]));
            all.push(instance(&disk, json!({}), &["module.m.module.inner.t.vm"]));
        }
        all.push(instance(
            "module.other[1].t.dns",
            json!({}),
            &["module.m.t.disk"],
        ));

        let vm = "module.m[0].module.inner.t.vm";
        assert_eq!(
            treated(&all, vm, "", Treatment::Destroy),
            [vm, "module.m[0].t.disk", "module.other[1].t.dns"]
        );
        assert_eq!(treated(&all, "t.net", "", Treatment::Destroy).len(), 6);
    }

    #[test]
    fn a_name_within_a_siblings_name_is_no_clue() {
        let vm_with_disk = |name: &str| {
            [
                instance(&format!("t.vm[\"{name}\"]"), json!({"id": name}), &[]),
                instance(
                    &format!("t.disk[\"{name}\"]"),
                    json!({"on": name}),
                    &["t.vm"],
                ),
            ]
        };
        let all = [vm_with_disk("web"), vm_with_disk("web-2")].concat();
        assert_eq!(
            treated(
                &all,
                r#"t.vm["web"]"#,
                r#"t.disk["web-2"]"#,
                Treatment::Destroy
            ),
            [r#"t.disk["web"]"#, r#"t.vm["web"]"#]
        );
    }

    #[test]
    fn keeping_keeps_contents_and_dependencies_but_not_the_contents_of_a_dependency() {
        let server = |name: &str| {
            let attributes = json!({"id": name, "name": name, "project": "acme"});
            instance(
                &format!("google_sql_database_instance.{name}"),
                attributes,
                &[],
            )
        };
        let on = |kind: &str, name: &str, server: &str, dependencies: &[&str]| {
            let attributes = json!({"name": name, "instance": server, "project": "acme"});
            instance(&format!("{kind}.{name}"), attributes, dependencies)
        };
        let all = [
            server("main"),
            server("other"),
            on("google_sql_database", "orders", "main", &[]),
            on("google_sql_database", "logs", "other", &[]),
            on("google_sql_user", "app", "main", &["random_password.app"]),
            instance("random_password.app", json!({"id": "none"}), &[]),
        ];
        let kept = |keep| treated(&all, "", keep, Treatment::Forget);
        let orders = "google_sql_database.orders";
        let main = "google_sql_database_instance.main";
        assert_eq!(
            kept(main),
            [orders, main, "google_sql_user.app", "random_password.app"]
        );
        assert_eq!(kept(orders), [orders, main]);

        let (servers, rest) = all.split_at(2);
        let states = [
            (servers, vec![Selector::new(main).unwrap()]),
            (rest, Vec::new()),
        ];
        assert_eq!(
            inside_kept_elsewhere(&states),
            [vec![], vec![orders, "google_sql_user.app"]]
        );
    }

    #[test]
    fn module_instances_are_apart() {
        let module = |key: &str| {
            let module = format!("module.m[\"{key}\"]");
            [
                instance(&format!("{module}.t.net"), json!({}), &[]),
                instance(&format!("{module}.t.db"), json!({}), &["module.m.t.net"]),
            ]
        };
        let all = [module("a.b"), module("c")].concat();
        let db = r#"module.m["a.b"].t.db"#;
        let net = r#"module.m["a.b"].t.net"#;
        assert_eq!(treated(&all, net, "", Treatment::Destroy), [db, net]);
        assert_eq!(treated(&all, "", db, Treatment::Forget), [db, net]);
    }
}
