//! Finds those among many instances that another one is the same as, lies inside, or names.
//!
//! The index only proposes candidates by their names, and the rules in `identity` and `reference`
//! decide. So looking an instance up costs a few hashes for each of its values.

use super::full_name::{Form, ancestors, form_of, normalize, pairs_in, words_in};
use super::identity::Identity;
use super::instance::Instance;
use super::reference::Relation;
use super::sameness::Sameness;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// How an instance stands to one in an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tie {
    /// The position of the indexed instance, in the order in which they were given.
    pub position: usize,
    pub relation: Relation,
    pub proof: Proof,
}

/// How sure it is that the indexed instance is the one that is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// The accounts and subscriptions, by what their resources have for an owner.
    by_owner: Positions,
    /// For each instance, the indexed ones that name it. Few runs need this.
    users: OnceLock<Vec<Vec<usize>>>,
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
            // What AWS knows by such an ID may share its name, as every `default` group does.
            let has_aws_id = identity.id.and_then(form_of) == Some(Form::AwsId);
            let name = identity.name.filter(|_| !has_aws_id);
            let defines = identity.facts.defines.as_ref();
            let defined = defines.and_then(|path| identity.instance.attributes.get(path));
            for name in [identity.id, name, defined].into_iter().flatten() {
                self.by_short_name.add(name, position);
            }
            self.add_other_names(&identity, position);
            let path = identity.facts.is_owner.as_ref();
            if let Some(owner) = path.and_then(|path| identity.instance.attributes.get(path)) {
                self.by_owner.add(owner, position);
            }
        }
        self.identities.push(identity);
    }

    fn add_other_names(&mut self, identity: &Identity<'a>, position: usize) {
        for name in identity.other_names() {
            self.by_full_name.add(&name, position);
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

        // A data source for a container lists the same, so it is let off too.
        ties.retain(|tie| {
            tie.relation != Relation::Names || !self.only_lists(instance, tie.position)
        });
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

    /// Returns the indexed instances that lie inside a container.
    pub fn contents_of(&self, container: &Instance) -> Vec<usize> {
        let container = Index::new([container]);
        self.positions_where(|identity| container.has_container_of(identity))
    }

    /// Returns the indexed instances whose delete the cloud refuses while a lock is there.
    pub fn locked_by(&self, lock: &Instance) -> Vec<usize> {
        let path = lock.facts().locks.as_ref();
        let Some(locked) = path.and_then(|path| lock.attributes.get(path)) else {
            return Vec::new();
        };
        let locked = normalize(locked);
        self.positions_where(|identity| {
            let mut names = identity.full_names.iter().map(|(_, name)| &**name);
            names.any(|name| name == locked || ancestors(name).any(|outer| outer == locked))
        })
    }

    fn positions_where(&self, test: impl Fn(&Identity<'a>) -> bool) -> Vec<usize> {
        let positions = 0..self.identities.len();
        positions
            .filter(|&position| test(&self.identities[position]))
            .collect()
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

    /// Finds its account, and the containers whose IDs its own start with or borrow whole.
    fn ties_by_path(&self, identity: &Identity<'_>) -> Vec<Tie> {
        let owner = identity.scope.owner.into_iter();
        let mut containers: Vec<usize> = owner.flat_map(|owner| self.by_owner.of(owner)).collect();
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

        ties.extend(self.ties_by_plain_id(identity));
        ties
    }

    /// Finds the containers whose IDs its own starts with, where those are no full names.
    fn ties_by_plain_id(&self, identity: &Identity<'_>) -> Vec<Tie> {
        let mut ties = Vec::new();
        let plain_id = identity.id.filter(|id| form_of(id).is_none());
        for outer in plain_id.into_iter().flat_map(ancestors) {
            for position in self.by_short_name.of(outer) {
                let container = &self.identities[position];
                if container.id == Some(outer) && identity.may_have_id_under(container) {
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
        for word in words_in(text).chain(pairs_in(text)) {
            let name = normalize(word);
            // Many types repeat their own ID in another attribute.
            if holder.full_names.iter().any(|(_, own)| *own == name) {
                continue;
            }
            let is_own_parent = || {
                let mut own_names = holder.full_names.iter();
                own_names.any(|(_, own)| ancestors(own).any(|outer| outer == name))
            };
            for candidate in ancestors(&name).chain([&*name]) {
                named.extend(self.by_full_name.of(candidate).filter(|&position| {
                    self.identities[position].shares_paths_with(holder, candidate)
                        || !is_own_parent()
                }));
            }
        }
        named
    }

    /// Whether a container names an indexed instance only because the cloud lists its contents.
    ///
    /// A cluster lists its node pools without needing them. A role lists a policy because an
    /// attachment inside it names that, and the mention goes when the attachment does.
    fn only_lists(&self, holder: &Instance, position: usize) -> bool {
        let container = Index::new([holder]);
        let is_inside = |position: usize| container.has_container_of(&self.identities[position]);
        let users = || &self.users.get_or_init(|| self.find_users())[position];
        is_inside(position)
            || (holder.facts().mirrors_contents && users().iter().copied().any(is_inside))
    }

    fn find_users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.identities.len()];
        for (position, identity) in self.identities.iter().enumerate() {
            for tie in self.ties_by_attributes(identity) {
                if tie.relation == Relation::Names {
                    users[tie.position].push(position);
                }
            }
        }
        users
    }

    fn has_container_of(&self, identity: &Identity<'_>) -> bool {
        let mut ties = self.ties_by_path(identity);
        ties.extend(self.ties_by_attributes(identity));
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
