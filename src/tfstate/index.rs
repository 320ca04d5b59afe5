//! Finds those among many instances that another one is the same as, lies inside, or names.
//!
//! The index only proposes candidates by their names, and the rules in `identity` and `reference`
//! decide. So looking an instance up costs a few hashes for each of its values.

use super::full_name::{ancestors, form_of, normalize, words_in};
use super::identity::{Identity, Sameness};
use super::instance::Instance;
use super::reference::Relation;
use rustc_hash::FxHashMap;
use std::slice;

/// How an instance stands to one in an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    /// The position of the indexed instance, in the order in which they were given.
    pub position: usize,
    pub relation: Relation,
    pub proof: Proof,
}

/// How sure it is that the indexed instance is the one that is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// There is a full name, or a short one in a project or account that both state.
    Certain,
    /// There is only a short name, which another cluster or account may have too.
    NameAlone,
}

/// The positions of the instances that have each name.
#[derive(Default)]
struct Positions(FxHashMap<Box<str>, Vec<usize>>);

impl Positions {
    fn add(&mut self, name: &str, position: usize) {
        let positions = self.0.entry(name.into()).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }

    fn of(&self, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(name).into_iter().flatten().copied()
    }
}

/// Some instances, by every name that they go by.
#[derive(Default)]
pub struct Index<'a> {
    identities: Vec<Identity<'a>>,
    /// The names that an instance shares with any other that tracks its resource.
    by_identifier: Positions,
    /// The names that mean an instance wherever they stand.
    by_full_name: Positions,
    /// The names that mean an instance only in the right attribute and scope.
    by_short_name: Positions,
}

impl<'a> Index<'a> {
    /// Indexes managed instances. With only their identifiers, it can tell only what is the same.
    pub fn new(instances: impl IntoIterator<Item = &'a Instance>) -> Self {
        let mut index = Self::default();
        for instance in instances {
            index.add(Identity::of(instance));
        }
        index
    }

    fn add(&mut self, identity: Identity<'a>) {
        let position = self.identities.len();
        for name in identifiers(&identity) {
            self.by_identifier.add(name, position);
        }
        if !identity.is_anonymous() {
            for (_, name) in &identity.full_names {
                if !identity.borrows(name) {
                    self.by_full_name.add(name, position);
                }
            }
            for name in [identity.id, identity.name].into_iter().flatten() {
                self.by_short_name.add(name, position);
            }
            self.add_other_names(&identity, position);
        }
        self.identities.push(identity);
    }

    fn add_other_names(&mut self, identity: &Identity<'a>, position: usize) {
        let paths = identity.facts.also_named.iter();
        for name in paths.filter_map(|path| identity.instance.attributes.get(path)) {
            // Every network may have a 10.0.0.5.
            let address = name.parse::<std::net::Ipv4Addr>();
            if address.is_ok_and(|address| address.is_private()) {
                continue;
            }
            let name = normalize(name);
            let host_or_name = name.rsplit("://").next().unwrap_or_default();
            self.by_full_name.add(host_or_name, position);
            // A project's number stands for its ID in paths too.
            if let Some((collection, _)) = identity.id.and_then(|id| id.split_once('/'))
                && identity.facts.is_global
            {
                self.by_full_name
                    .add(&format!("{collection}/{name}"), position);
            }
        }
    }

    /// Whether any indexed instance tracks the resource of this one.
    pub fn tracks(&self, instance: &Instance) -> bool {
        let identity = Identity::of(instance);
        let mut candidates = self.candidates_for(&identity);
        candidates.any(|position| identity.sameness(&self.identities[position]) == Sameness::Same)
    }

    /// Returns the closest tie that an instance has to each indexed one, sorted by position.
    ///
    /// A data source manages nothing, so at most it names what it reads.
    pub fn ties_of(&self, instance: &Instance) -> Vec<Tie> {
        // Its outputs are a copy of all that another state offers, whether they are used or not.
        if instance.remote_state().is_some() {
            return Vec::new();
        }
        let identity = Identity::of(instance);
        let mut ties = self.ties_by_identifiers(&identity);
        ties.extend(self.ties_by_path(&identity));
        ties.extend(self.ties_by_attributes(&identity));
        ties.sort_unstable();
        ties.dedup_by_key(|tie| tie.position);

        ties.retain(|tie| !self.is_listed_by_its_container(tie, instance));
        if instance.is_data_source {
            for tie in &mut ties {
                tie.relation = Relation::Names;
            }
        }
        ties
    }

    /// Returns the indexed instances that have this one's type and name, and are other resources.
    pub fn namesakes_of(&self, instance: &Instance) -> Vec<usize> {
        let identity = Identity::of(instance);
        let is_namesake = |&position: &usize| {
            let indexed = &self.identities[position];
            indexed.family == identity.family && indexed.sameness(&identity) != Sameness::Same
        };
        let names = identity.name.or(identity.id).into_iter();
        let candidates = names.flat_map(|name| self.by_short_name.of(name));
        candidates.filter(is_namesake).collect()
    }

    fn candidates_for<'s>(&'s self, identity: &'s Identity<'_>) -> impl Iterator<Item = usize> {
        identifiers(identity).flat_map(|name| self.by_identifier.of(name))
    }

    fn ties_by_identifiers(&self, identity: &Identity<'_>) -> Vec<Tie> {
        let mut candidates: Vec<usize> = self.candidates_for(identity).collect();
        candidates.sort_unstable();
        candidates.dedup();

        let mut ties = Vec::new();
        for position in candidates {
            let indexed = &self.identities[position];
            let grants = indexed.grants(identity);
            if indexed.sameness(identity) == Sameness::Same {
                ties.push(certain(position, Relation::Same));
            } else if grants.is_some_and(|(indexed, own)| indexed.encloses(own)) {
                ties.push(certain(position, Relation::Inside));
            }
        }
        ties
    }

    /// Finds the containers whose IDs its own IDs start with, or that it borrows whole.
    fn ties_by_path(&self, identity: &Identity<'_>) -> Vec<Tie> {
        let mut containers = Vec::new();
        for (_, own_name) in &identity.full_names {
            // Azure joins the IDs of both sides of an association with a bar.
            for name in own_name.split('|') {
                for outer in ancestors(name).chain([name]) {
                    containers.extend(self.by_full_name.of(outer).filter(|&position| {
                        let container = &self.identities[position];
                        let is_whole = outer == name && container.extends_type_of(identity);
                        container.shares_paths_with(identity, outer) && !is_whole
                    }));
                }
            }
        }
        let mut ties: Vec<Tie> = containers
            .into_iter()
            .map(|position| certain(position, Relation::Inside))
            .collect();

        let plain_id = identity
            .id
            .filter(|id| form_of(id).is_none() && !identity.is_anonymous());
        for outer in plain_id.into_iter().flat_map(ancestors) {
            for position in self.by_short_name.of(outer) {
                let container = &self.identities[position];
                // Any ID may start with a single word by chance, so that takes a related type too.
                let is_related = identity.extends_type_of(container)
                    || (outer.contains('/') && identity.family != container.family);
                if is_related
                    && container.id == Some(outer)
                    && identity.scope.may_be(&container.scope)
                {
                    ties.push(by_short_name(
                        position,
                        Relation::Inside,
                        identity,
                        container,
                    ));
                }
            }
        }
        ties
    }

    fn ties_by_attributes(&self, identity: &Identity<'_>) -> Vec<Tie> {
        let mut ties = Vec::new();
        let attributes = identity.instance.attributes.iter();
        for attribute in attributes.filter(|each| identity.may_refer_by(each)) {
            for position in self.named_in_full(&attribute.text, identity) {
                let relation = identity.relation_by(attribute, &self.identities[position]);
                ties.push(certain(position, relation));
            }
            // The IAM types of a Google bucket give it as `b/NAME`.
            let short_name = attribute.text.strip_prefix("b/").unwrap_or(&attribute.text);
            for position in self.by_short_name.of(short_name) {
                let named = &self.identities[position];
                if identity.means_by_short_name(attribute, named) {
                    let relation = identity.relation_by(attribute, named);
                    ties.push(by_short_name(position, relation, identity, named));
                }
            }
        }
        ties
    }

    /// Returns the instances whose full names stand in a text, alone or at the start of a path.
    fn named_in_full(&self, text: &str, holder: &Identity<'_>) -> Vec<usize> {
        let mut named = Vec::new();
        if self.by_full_name.0.is_empty() {
            return named;
        }
        for word in words_in(text) {
            let name = normalize(word);
            // Many types repeat their own ID, in `name` for one.
            if holder.full_names.iter().any(|(_, own)| *own == name) {
                continue;
            }
            for candidate in ancestors(&name).chain([&*name]) {
                named.extend(self.by_full_name.of(candidate));
            }
        }
        named
    }

    /// A cluster lists its node pools, and a network its subnets, without needing them.
    fn is_listed_by_its_container(&self, tie: &Tie, holder: &Instance) -> bool {
        if tie.relation != Relation::Names {
            return false;
        }
        let container = Index::new(slice::from_ref(holder));
        let named = &self.identities[tie.position];
        let mut ties = container.ties_by_path(named);
        ties.extend(container.ties_by_attributes(named));
        ties.iter().any(|tie| tie.relation == Relation::Inside)
    }
}

/// Returns the names of which two instances that are the same resource share at least one.
fn identifiers<'s>(identity: &'s Identity<'_>) -> impl Iterator<Item = &'s str> {
    let full_names = identity.full_names.iter().map(|(_, name)| &**name);
    full_names.chain(identity.short_names())
}

fn certain(position: usize, relation: Relation) -> Tie {
    Tie {
        position,
        relation,
        proof: Proof::Certain,
    }
}

fn by_short_name(
    position: usize,
    relation: Relation,
    holder: &Identity<'_>,
    named: &Identity<'_>,
) -> Tie {
    let is_certain = named.facts.is_global || holder.scope.has_owner_of(&named.scope);
    let proof = if is_certain {
        Proof::Certain
    } else {
        Proof::NameAlone
    };
    Tie {
        position,
        relation,
        proof,
    }
}
