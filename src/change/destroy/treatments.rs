//! Decides what becomes of each instance under `--only`, `--keep` and `keep`.

use crate::base::text::some_of;
use crate::tfstate::{Instance, Selector};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use std::collections::BTreeSet;

/// Shorter values turn up in other resources by accident.
const SHORTEST_CLUE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Destroy,
    Forget,
    Untouched,
}

/// Also gives notes on what was added to the selection, and why.
pub fn decide(
    instances: &[Instance],
    only: &[Selector],
    keep: &[&Selector],
    forget: bool,
) -> (Vec<Treatment>, Vec<String>) {
    let selected = |selects: &dyn Fn(&str) -> bool| {
        instances
            .iter()
            .map(|instance| selects(&instance.address))
            .collect::<Vec<bool>>()
    };
    let named = selected(&|address| {
        only.is_empty() || only.iter().any(|selector| selector.selects(address))
    });
    if forget {
        return (
            named
                .iter()
                .map(|&named| {
                    if named {
                        Treatment::Forget
                    } else {
                        Treatment::Untouched
                    }
                })
                .collect(),
            Vec::new(),
        );
    }
    let links = Links::new(instances);
    let (going, guessed) = links.with_dependents(named.clone());
    let asked = selected(&|address| keep.iter().any(|selector| selector.selects(address)));
    let kept = links.with_dependencies(asked.clone(), !only.is_empty());

    let note = |text: &str, test: &dyn Fn(usize) -> bool| {
        let addresses: BTreeSet<&str> = (0..instances.len())
            .filter(|&at| test(at))
            .map(|at| instances[at].address.as_str())
            .collect();
        (!addresses.is_empty()).then(|| format!("{text}: {}.", some_of(addresses, 20)))
    };
    let notes = [
        note(
            "These go too, because they depend on what was named",
            &|at| going[at] && !named[at] && !guessed[at] && !kept[at],
        ),
        note(
            "The state does not say which instance these depend on, so they all go",
            &|at| guessed[at] && !kept[at],
        ),
        note(
            "These are kept too, because a kept resource depends on them",
            &|at| going[at] && kept[at] && !asked[at],
        ),
    ];
    let treatment = |at: usize| match (going[at], kept[at]) {
        (false, _) => Treatment::Untouched,
        (true, true) => Treatment::Forget,
        (true, false) => Treatment::Destroy,
    };
    (
        (0..instances.len()).map(treatment).collect(),
        notes.into_iter().flatten().collect(),
    )
}

/// A state records dependencies between whole resources, and indirect ones too. This narrows them to instances.
struct Links<'a> {
    instances: &'a [Instance],
    by_resource: FxHashMap<String, Vec<usize>>,
}

impl<'a> Links<'a> {
    fn new(instances: &'a [Instance]) -> Self {
        let mut by_resource = FxHashMap::<String, Vec<usize>>::default();
        instances.iter().enumerate().for_each(|(at, instance)| {
            by_resource.entry(instance.resource()).or_default().push(at)
        });
        Self {
            instances,
            by_resource,
        }
    }

    /// The instances of a resource that one could depend on: a module instance never reaches into its siblings.
    fn candidates(&self, dependent: &Instance, resource: &str) -> Vec<usize> {
        let all = self
            .by_resource
            .get(resource)
            .into_iter()
            .flatten()
            .copied();
        all.filter(|&at| !dependent.is_in_sibling_module_of(&self.instances[at]))
            .collect()
    }

    /// Unless `narrowly`, every instance of each resource that a kept one depends on.
    fn with_dependencies(&self, mut kept: Vec<bool>, narrowly: bool) -> Vec<bool> {
        let mut pending: Vec<usize> = (0..kept.len()).filter(|&at| kept[at]).collect();
        while let Some(instance) = pending.pop().map(|at| &self.instances[at]) {
            let needed: Vec<usize> = if narrowly {
                self.needs(instance)
                    .into_iter()
                    .flat_map(|(needed, _)| needed)
                    .collect()
            } else {
                instance
                    .dependencies
                    .iter()
                    .flat_map(|resource| self.candidates(instance, resource))
                    .collect()
            };
            for at in needed {
                if !kept[at] {
                    kept[at] = true;
                    pending.push(at);
                }
            }
        }
        kept
    }

    /// Also says which were added only because nothing tells the instances apart.
    fn with_dependents(&self, mut going: Vec<bool>) -> (Vec<bool>, Vec<bool>) {
        let mut guessed = vec![false; going.len()];
        let needs: Vec<_> = self
            .instances
            .iter()
            .zip(&going)
            .map(|(instance, going)| {
                if *going {
                    Vec::new()
                } else {
                    self.needs(instance)
                }
            })
            .collect();
        loop {
            let reason = |at: usize| {
                let broken = needs[at]
                    .iter()
                    .filter(|(needed, _)| needed.iter().any(|&other| going[other]));
                broken
                    .map(|(needed, certain)| !certain && needed.iter().any(|&other| !going[other]))
                    .min()
            };
            let added: Vec<(usize, bool)> = (0..going.len())
                .filter(|&at| !going[at])
                .filter_map(|at| Some((at, reason(at)?)))
                .collect();
            if added.is_empty() {
                return (going, guessed);
            }
            added
                .into_iter()
                .for_each(|(at, is_guess)| (going[at], guessed[at]) = (true, is_guess));
        }
    }

    /// For each resource that an instance depends on: which of its instances, and whether the values say so.
    fn needs(&self, dependent: &Instance) -> Vec<(Vec<usize>, bool)> {
        let own = texts(dependent);
        let narrow = |resource: &String| {
            let candidates = self.candidates(dependent, resource);
            let mut holders = FxHashMap::<&str, Vec<usize>>::default();
            for &at in candidates.iter().filter(|_| candidates.len() > 1) {
                texts(&self.instances[at])
                    .into_iter()
                    .for_each(|text| holders.entry(text).or_default().push(at));
            }
            holders.retain(|_, holders| holders.len() == 1);
            let mentioned: Vec<usize> = own
                .iter()
                .flat_map(|value| mentioned_in(value, &holders))
                .collect();
            let through_another = || {
                let between = dependent
                    .dependencies
                    .iter()
                    .filter(|other| *other != resource)
                    .flat_map(|other| self.candidates(dependent, other));
                between
                    .into_iter()
                    .any(|at| self.instances[at].dependencies.contains(resource))
            };
            match mentioned.is_empty() {
                false => Some((mentioned, true)),
                // The resource in between knows better which instance it is.
                true if candidates.len() > 1 && through_another() => None,
                true => Some((candidates, false)),
            }
        };
        dependent.dependencies.iter().filter_map(narrow).collect()
    }
}

fn texts(instance: &Instance) -> FxHashSet<&str> {
    let (mut found, mut pending): (FxHashSet<&str>, Vec<&Json>) = (
        FxHashSet::default(),
        instance.attributes.as_deref().into_iter().collect(),
    );
    while let Some(value) = pending.pop() {
        match value {
            Json::String(text) if text.len() >= SHORTEST_CLUE => drop(found.insert(text)),
            Json::Array(items) => pending.extend(items),
            // A dynamic value is stored with its type, whose words say nothing.
            Json::Object(fields)
                if fields.len() == 2
                    && fields.contains_key("type")
                    && fields.contains_key("value") =>
            {
                pending.push(&fields["value"])
            }
            Json::Object(fields) => pending.extend(fields.values()),
            _ => {}
        }
    }
    found
}

/// The holders of the clues that a text has as whole words. `web` is not found in `web2`, nor in another's `web-2`.
fn mentioned_in(text: &str, clues: &FxHashMap<&str, Vec<usize>>) -> Vec<usize> {
    let mut found = Vec::new();
    for (clue, holders) in clues {
        let spans = text
            .match_indices(clue)
            .map(|(start, _)| (start, start + clue.len(), holders[0]));
        found.extend(spans.filter(|(start, end, _)| {
            !text[..*start].ends_with(char::is_alphanumeric)
                && !text[*end..].starts_with(char::is_alphanumeric)
        }));
    }
    let is_inside_another = |own: &(usize, usize, usize)| {
        found
            .iter()
            .any(|other| other.2 != own.2 && other.0 <= own.0 && own.1 <= other.1)
    };
    found
        .iter()
        .filter(|own| !is_inside_another(own))
        .map(|(_, _, holder)| *holder)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn instance(address: &str, attributes: Json, dependencies: &[&str]) -> Instance {
        let dependencies = dependencies.iter().map(|name| name.to_string()).collect();
        Instance {
            address: address.into(),
            attributes: Some(Box::new(attributes)),
            dependencies,
            ..Instance::default()
        }
    }

    fn with_fate(instances: &[Instance], only: &str, keep: &str, wanted: Treatment) -> Vec<String> {
        let selectors = |text: &str| {
            text.split_whitespace()
                .map(|each| Selector::new(each).unwrap())
                .collect::<Vec<_>>()
        };
        let (treatments, _) = decide(
            instances,
            &selectors(only),
            &selectors(keep).iter().collect::<Vec<_>>(),
            false,
        );
        instances
            .iter()
            .zip(treatments)
            .filter(|(_, treatment)| *treatment == wanted)
            .map(|(each, _)| each.address.clone())
            .collect()
    }

    #[test]
    fn only_follows_values_through_a_chain_and_takes_all_where_there_are_none() {
        let mut all = Vec::new();
        for n in [1, 10] {
            all.push(instance(
                &format!("t.vm[{n}]"),
                json!({"id": format!("vm-{n}"), "zone": "same"}),
                &[],
            ));
            all.push(instance(
                &format!("t.role[{n}]"),
                json!({"id": format!("role{n}x"), "on": format!("z/vm-{n}")}),
                &["t.vm"],
            ));
            all.push(instance(
                &format!("t.grant[{n}]"),
                json!({"role": format!("role{n}x")}),
                &["t.role", "t.vm"],
            ));
            all.push(instance(
                &format!("t.blind[{n}]"),
                json!({"zone": "same"}),
                &["t.vm"],
            ));
        }
        assert_eq!(
            with_fate(&all, "t.vm[1]", "", Treatment::Destroy),
            [
                "t.vm[1]",
                "t.role[1]",
                "t.grant[1]",
                "t.blind[1]",
                "t.blind[10]"
            ]
        );
        assert_eq!(
            with_fate(&all, "t.vm[1]", "t.role[1]", Treatment::Forget),
            ["t.vm[1]", "t.role[1]"]
        );
    }

    #[test]
    fn a_name_within_a_siblings_name_is_no_clue() {
        let of = |name: &str| {
            [
                instance(&format!("t.vm[\"{name}\"]"), json!({"id": name}), &[]),
                instance(
                    &format!("t.disk[\"{name}\"]"),
                    json!({"on": name}),
                    &["t.vm"],
                ),
            ]
        };
        let all = [of("web"), of("web-2")].concat();
        assert_eq!(
            with_fate(
                &all,
                r#"t.vm["web"]"#,
                r#"t.disk["web-2"]"#,
                Treatment::Destroy
            ),
            [r#"t.vm["web"]"#, r#"t.disk["web"]"#]
        );
    }

    #[test]
    fn module_instances_are_apart() {
        let of = |key: &str| {
            let module = format!("module.m[\"{key}\"]");
            [
                instance(&format!("{module}.t.net"), json!({}), &[]),
                instance(&format!("{module}.t.db"), json!({}), &["module.m.t.net"]),
            ]
        };
        let all = [of("a.b"), of("c")].concat();
        let first = [r#"module.m["a.b"].t.net"#, r#"module.m["a.b"].t.db"#];
        assert_eq!(with_fate(&all, first[0], "", Treatment::Destroy), first);
        assert_eq!(with_fate(&all, "", first[1], Treatment::Forget), first);
    }
}
