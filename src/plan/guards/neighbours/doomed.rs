//! What a change destroys, and how that would hurt something else.

use crate::backend::{Address, Bucket, RemoteRead};
use crate::base::text::{printable, shell_flag};
use crate::plan::destruction::Destruction;
use crate::plan::guards::shared::{DestroyedIndex, Sharer, shared_resources};
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::Treatment;
use crate::plan::target::Target;
use crate::terragrunt::Tree;
use crate::tfstate::{Detail, Instance, State, resource_types};
use serde_json::{Value as Json, json};

pub const DETAIL: Detail = Detail::Identifiers;

#[derive(Clone, Copy)]
pub enum Relation {
    Same,
    Inside,
    Names,
}

pub struct Harm<'a> {
    pub target: &'a Target<'a>,
    pub instance: &'a Instance,
    pub relation: Relation,
}

impl Harm<'_> {
    pub fn subject(&self) -> String {
        format!(
            "{} of {}",
            printable(&self.instance.address),
            self.target.name()
        )
    }

    pub fn verb(&self) -> &'static str {
        match self.relation {
            Relation::Same => "is the same resource as",
            Relation::Inside => "holds",
            Relation::Names => "is needed by",
        }
    }

    pub fn keep_flag(&self) -> String {
        shell_flag("--keep", &self.instance.address)
    }

    pub fn objection(&self, reason: String, remedy: impl Into<String>) -> Objection {
        let guard = match self.relation {
            Relation::Same | Relation::Inside => Guard::SharedResources,
            Relation::Names => Guard::Dependents,
        };
        guard
            .objects(reason, remedy)
            .about(&self.target.state().address)
    }
}

pub struct Doomed<'a> {
    destructions: &'a [&'a Destruction<'a>],
    indexes: Vec<DestroyedIndex<'a>>,
}

impl<'a> Doomed<'a> {
    pub fn new(destructions: &'a [&'a Destruction<'a>]) -> Self {
        let index_of =
            |each: &&'a Destruction<'a>| DestroyedIndex::new(std::slice::from_ref(*each));
        Self {
            destructions,
            indexes: destructions.iter().map(index_of).collect(),
        }
    }

    pub fn instances(&self) -> impl Iterator<Item = (&Target<'_>, &Instance)> {
        self.destructions.iter().flat_map(|each| {
            let instances = each.instances(Treatment::Destroy);
            instances.map(|instance| (&each.target, instance))
        })
    }

    pub fn harms(&self, other: &Instance) -> Vec<Harm<'_>> {
        let mut harms = Vec::new();
        for (target, instance) in self.instances() {
            for id in instance.ids.iter().flatten() {
                for theirs in other.ids.iter().flatten() {
                    let relation = match theirs.strip_prefix(&**id) {
                        Some("") if other.kind == instance.kind => Relation::Same,
                        Some(rest) if id.contains('/') && rest.starts_with('/') => Relation::Inside,
                        _ => continue,
                    };
                    harms.push(Harm {
                        target,
                        instance,
                        relation,
                    });
                }
            }
        }
        harms
    }

    pub fn objections_of(&self, address: &Address, state: &State) -> Vec<Objection> {
        self.objections_for(|| Sharer::State {
            address,
            lineage: &state.lineage,
            survivors: state.instances.iter().collect(),
        })
    }

    pub fn objections_within_targets(&self, tree: &Tree) -> Vec<Objection> {
        let mut objections = Vec::new();
        for (each, index) in self.destructions.iter().zip(&self.indexes) {
            let target = &each.target;
            objections.extend(self.objections_for(|| {
                let kept = each.instances(Treatment::Forget);
                Sharer::State {
                    address: &target.state().address,
                    lineage: &target.contents.lineage,
                    survivors: kept.chain(each.instances(Treatment::Untouched)).collect(),
                }
            }));
            if each.run.has_any(Treatment::Destroy) {
                let objection = shared_resources(index, Sharer::UnitAtSameAddress { tree, target });
                objections.extend(objection.map(|it| it.about(&target.state().address)));
            }
        }
        objections
    }

    fn objections_for<'s>(&self, sharer: impl Fn() -> Sharer<'s>) -> Vec<Objection> {
        let pairs = self.destructions.iter().zip(&self.indexes);
        pairs
            .filter_map(|(each, index)| {
                Some(shared_resources(index, sharer())?.about(&each.target.state().address))
            })
            .collect()
    }
}

pub fn described(address: &str, kind: &str, attributes: Json) -> Instance {
    Instance {
        address: address.into(),
        kind: kind.into(),
        ids: ["id", "self_link", "arn"].map(|name| attributes[name].as_str().map(Box::from)),
        attributes: Some(Box::new(attributes)),
        ..Instance::default()
    }
}

pub fn identifying_attributes(instance: &Instance) -> Json {
    let mut identities = instance.identities("");
    match identities.find(|identity| identity.lineage.is_none()) {
        Some(identity) => json!({"id": identity.id}),
        None => json!({}),
    }
}

pub fn is_same_type(first: &str, second: &str) -> bool {
    first == second
}

pub fn bucket_of(instance: &Instance) -> Option<Bucket> {
    let url = resource_types::bucket_url(instance)?;
    let (scheme, name) = url.split_once("://")?;
    Some(Bucket {
        scheme: scheme.parse().ok()?,
        name: name.into(),
    })
}

pub fn remote_states_in(_: &State) -> impl Iterator<Item = (String, RemoteRead)> {
    std::iter::empty()
}
