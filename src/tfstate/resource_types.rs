//! Reads `resource_types.hcl`, which holds all that we know of particular resource types.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The table, which is read when it is first needed.
pub static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let file = hcl::from_str(include_str!("resource_types.hcl"));
    Table::new(file.expect("the table of resource types is valid"))
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableFile {
    every_type: EveryType,
    #[serde(rename = "type")]
    types: BTreeMap<String, ResourceType>,
    billable: FxHashSet<String>,
}

/// The attributes that mean the same in every type that has them. Where only one of a list is
/// wanted, the first that is set counts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EveryType {
    /// The identifiers by which a provider finds the resource.
    pub ids: Vec<String>,
    /// The name that someone chose for it.
    pub names: Vec<String>,
    /// Its project or account.
    pub owners: Vec<String>,
    /// Its zone or region.
    pub places: Vec<String>,
    /// Its namespace or resource group.
    pub groups: Vec<String>,
    /// Values that a new resource under the same name would not have.
    pub unique_ids: Vec<String>,
    /// Times that serve as unique IDs.
    pub creation_times: Vec<String>,
    /// Attributes that make a provider or its API refuse a delete that planned cleanly.
    pub protections: Vec<String>,
    /// The values that turn a protection on.
    pub protecting_values: Vec<String>,
    /// The settings with which a provider reports a delete and leaves the resource running.
    pub abandoning: BTreeMap<String, String>,
    /// Attributes that are written for people, so that a name in them is no use of a resource.
    pub prose: Vec<String>,
    /// What says who is granted what, in Google's IAM types.
    pub grants: Vec<String>,
    /// The endings of the attributes in which a cloud gives a resource its host name or its URL.
    pub host_endings: Vec<String>,
    /// The domains under which the clouds make up such names.
    pub cloud_domains: Vec<String>,
    /// The providers whose types have a service as their second word.
    pub clouds: Vec<String>,
    /// Words that may come before a type in the name of an attribute that refers to it.
    pub qualifiers: Vec<String>,
    /// Words that end the names of types in many services. An attribute such as `instance`
    /// therefore refers only to a resource of its own service.
    pub common_nouns: Vec<String>,
}

/// What sets one type apart from the general rules.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceType {
    /// Other types that manage the same resources.
    pub aliases: Vec<String>,
    /// Whether its IDs are constants, hashes or chance, and so identify nothing.
    pub is_anonymous: bool,
    /// Whether its ID is that of the resource that it configures.
    pub borrows_id: bool,
    /// Whether its name is unique across all projects, accounts and places.
    pub is_global: bool,
    /// The attribute that has its name, if that is not `name`.
    pub name: Option<String>,
    /// The attributes that together identify it, where its ID does not.
    pub known_by: Vec<String>,
    /// The attribute that has the path of the file that it is.
    pub file: Option<String>,
    /// The attribute that says which of its provider's other types it stands for.
    pub kind: Option<String>,
    /// The scheme of its URL, if it is a bucket that a backend can keep states in.
    pub scheme: Option<String>,
    /// Its unique ID, beside those of every type.
    pub unique_id: Option<String>,
    /// Attributes by whose values others refer to it, such as a host name.
    pub also_named: Vec<String>,
    /// Other texts by which others refer to it. `{name}` stands for the value of an attribute.
    pub spellings: Vec<String>,
    /// Attributes of any type that hold its short name, though they are not called after it.
    pub named_in: Vec<String>,
    /// The attribute with the name of a kind of resource that it adds to a cluster.
    pub defines: Option<String>,
    /// The types that lie inside it, each with the attribute in which it names its container.
    pub holds: BTreeMap<String, String>,
    /// For an account, the attribute with the ID that everything in it has for an owner.
    pub is_owner: Option<String>,
    /// Whether its attributes repeat what the resources inside it name.
    pub mirrors_contents: bool,
    /// Attributes in which the cloud lists what uses it. It does not need those in turn.
    pub lists_users: Vec<String>,
    /// The attribute with the ID of what it keeps from being deleted, with all that is inside.
    pub locks: Option<String>,
    /// Protections that it hands on to what is made from it, and that do not protect it.
    pub protects_others: Vec<String>,
    /// Whether its delete fails unless the final snapshot is named or skipped.
    pub takes_snapshot: bool,
}

/// The file's contents, arranged for looking up.
pub struct Table {
    pub every_type: EveryType,
    pub types: BTreeMap<String, ResourceType>,
    /// The types that may bill while they are idle.
    pub billable: FxHashSet<String>,
    /// For each alias, the type that the table lists it under.
    aliases: FxHashMap<String, String>,
    /// The names in `types` that end in a star.
    prefixes: Vec<String>,
    /// What we know of a type that is not listed.
    unlisted: ResourceType,
    /// The paths of the attributes that decide whether two instances are the same resource.
    identifiers: FxHashSet<String>,
    /// The first name in each of those paths.
    outer_names: FxHashSet<String>,
}

impl Table {
    fn new(
        TableFile {
            every_type,
            types,
            billable,
        }: TableFile,
    ) -> Self {
        let mut identifiers: FxHashSet<String> = every_type.identifiers().cloned().collect();
        let mut aliases = FxHashMap::default();
        for (name, facts) in &types {
            identifiers.extend(facts.identifiers().chain(facts.holds.values()).cloned());
            for alias in &facts.aliases {
                aliases.insert(alias.clone(), name.clone());
            }
        }
        let outer_names = identifiers.iter().filter_map(|path| path.split('.').next());
        let prefixes = types.keys().filter(|name| name.ends_with('*'));
        Self {
            outer_names: outer_names.map(String::from).collect(),
            prefixes: prefixes.cloned().collect(),
            unlisted: ResourceType::default(),
            every_type,
            types,
            billable,
            aliases,
            identifiers,
        }
    }

    /// Returns the one name that a type shares with its other versions and its aliases.
    pub fn family_of<'a>(&'a self, kind: &'a str) -> Cow<'a, str> {
        let unversioned: Cow<'a, str> = if kind.split('_').any(is_version) {
            let words: Vec<&str> = kind.split('_').filter(|word| !is_version(word)).collect();
            words.join("_").into()
        } else {
            kind.into()
        };
        match self.aliases.get(&*unversioned) {
            Some(listed) => listed.into(),
            None => unversioned,
        }
    }

    /// Returns what is known of a family of types, which for most is nothing.
    pub fn facts_of(&self, family: &str) -> &ResourceType {
        let by_prefix = || {
            let prefix = self.prefixes.iter().find(|each| fits(each, family))?;
            self.types.get(prefix)
        };
        let listed = self.types.get(family).or_else(by_prefix);
        listed.unwrap_or(&self.unlisted)
    }

    /// Whether the attribute at a path may help to tell which resource an instance is.
    pub fn is_identifier(&self, path: &str) -> bool {
        self.identifiers.contains(path)
    }

    /// Whether a top-level attribute is such an identifier, or has one inside it.
    pub fn leads_to_identifier(&self, name: &str) -> bool {
        self.outer_names.contains(name)
    }

    /// Whether the attribute at a path is an identifier in this family, and not just in another.
    pub fn is_identifier_of(&self, family: &str, path: &str) -> bool {
        let own = self.facts_of(family).identifiers();
        let mut listed = self.every_type.identifiers().chain(own);
        listed.any(|each| each == path)
            || self.container_attributes(family).any(|each| each == path)
    }

    /// Returns the attributes in which instances of a family name their containers.
    pub fn container_attributes(&self, family: &str) -> impl Iterator<Item = &str> {
        let held = self.types.values().flat_map(|facts| &facts.holds);
        held.filter(move |(members, _)| fits(members, family))
            .map(|(_, path)| path.as_str())
    }
}

impl EveryType {
    /// Returns the attributes by which a resource of any type may be identified.
    pub fn identifiers(&self) -> impl Iterator<Item = &String> {
        let lists = [
            &self.ids,
            &self.names,
            &self.owners,
            &self.places,
            &self.groups,
            &self.unique_ids,
            &self.creation_times,
            &self.grants,
        ];
        lists.into_iter().flatten()
    }
}

impl ResourceType {
    /// Returns the attributes of its own by which it is identified.
    pub fn identifiers(&self) -> impl Iterator<Item = &String> {
        let single = [&self.name, &self.file, &self.kind, &self.unique_id];
        single.into_iter().flatten().chain(&self.known_by)
    }

    /// Whether an instance of `family` lies inside the container that it names at `path`.
    pub fn holds_by(&self, family: &str, path: &str) -> bool {
        let mut held = self.holds.iter();
        held.any(|(members, attribute)| attribute == path && fits(members, family))
    }
}

/// Whether a type's name in the table, which may end in a star, stands for a family.
pub fn fits(pattern: &str, family: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => family.starts_with(prefix),
        None => family == pattern,
    }
}

/// Whether a word of a type's name is one such as `v2` or `v1beta1`.
fn is_version(word: &str) -> bool {
    let rest = word.strip_prefix('v');
    rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}
