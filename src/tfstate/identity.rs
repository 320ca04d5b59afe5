//! What identifies the real resource behind an instance, and the rule "is the same resource".

use super::full_name::{Form, form_of, last_segment, normalize};
use super::grant::Grant;
use super::instance::Instance;
use super::resource_types::{ResourceType, TABLE};
use super::scope::{Scope, differ_only_in_spelling_of_project};
use std::borrow::Cow;

/// Google's services reuse these collections, so `projects/acme/instances/main` can be both a
/// Cloud SQL instance and a Spanner instance.
const SHARED_COLLECTIONS: [&str; 2] = ["instances", "clusters"];

/// Whether two instances track one real resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Same,
    Different,
    CannotTell,
}

/// An instance, with what the rules need to know of it worked out once.
pub struct Identity<'a> {
    pub instance: &'a Instance,
    /// The name that its type shares with other versions and aliases.
    pub family: Cow<'a, str>,
    pub facts: &'static ResourceType,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    /// Those of its IDs that are full names, normalized.
    pub full_names: Vec<(Form, Cow<'a, str>)>,
    pub scope: Scope<'a>,
    pub grant: Option<Grant<'a>>,
}

impl<'a> Identity<'a> {
    pub fn of(instance: &'a Instance) -> Self {
        let attributes = &instance.attributes;
        let family = family_of(instance);
        let facts = TABLE.facts_of(&family);
        let own_name = facts.name.as_ref().and_then(|path| attributes.get(path));
        let name = own_name.or_else(|| attributes.first_of(&TABLE.every_type.names));

        let mut names: Vec<Cow<'a, str>> = instance.ids().map(normalize).collect();
        let grant = Grant::of(instance, &family);
        // Google's `name` is often the path again, with the project's number in place of its ID.
        let is_path = |name: &&str| grant.is_none() && form_of(name) == Some(Form::GooglePath);
        names.extend(attributes.get("name").filter(is_path).map(normalize));
        names.extend(instance.bucket_url().map(Cow::Owned));
        // A name that someone chose may look like a random ID, and be chosen again elsewhere.
        let is_chosen =
            |form, text: &str| matches!(form, Form::AwsId | Form::Random) && name == Some(text);
        let full_names = names.into_iter().filter_map(|text| {
            let form = form_of(&text).filter(|&form| !is_chosen(form, &text))?;
            Some((form, text))
        });
        let mut identity = Self {
            instance,
            id: attributes.get("id"),
            name,
            full_names: full_names.collect(),
            scope: Scope::of(instance),
            grant,
            family,
            facts,
        };
        if identity.is_anonymous() || facts.file.is_some() {
            identity.full_names.clear();
        }
        if facts.is_global && identity.name.is_none() {
            identity.name = identity.id.map(last_segment);
        }
        identity
    }

    /// Whether its identifiers say nothing about any resource outside its own state.
    pub fn is_anonymous(&self) -> bool {
        // A relative path starts from the unit's working directory, which is each unit's own.
        let is_absolute = |path: &str| path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        self.facts.is_anonymous
            || (self.facts.file.is_some() && !self.file().is_some_and(is_absolute))
    }

    fn file(&self) -> Option<&'a str> {
        self.instance.attributes.get(self.facts.file.as_ref()?)
    }

    /// Returns the first word of its type, such as `google`.
    pub fn provider(&self) -> &str {
        self.family.split('_').next().unwrap_or_default()
    }

    /// Whether the two are of one provider, and in a cloud's also of one service, as `google_sql`.
    pub fn is_in_service_of(&self, other: &Self) -> bool {
        let is_cloud = TABLE
            .every_type
            .clouds
            .iter()
            .any(|cloud| cloud == self.provider());
        let words = if is_cloud { 2 } else { 1 };
        let ours = self.family.split('_').take(words);
        ours.eq(other.family.split('_').take(words))
    }

    /// Whether its type's name is another's with more words, as `aws_iam_role_policy` is.
    pub fn extends_type_of(&self, other: &Self) -> bool {
        let rest = self.family.strip_prefix(&*other.family);
        rest.is_some_and(|rest| rest.starts_with('_'))
    }

    /// Whether one of its full names could stand for a resource of the other's service.
    pub fn shares_paths_with(&self, other: &Self, full_name: &str) -> bool {
        let collection = full_name.rsplit('/').nth(1).unwrap_or_default();
        let is_reused =
            full_name.starts_with("projects/") && SHARED_COLLECTIONS.contains(&collection);
        !is_reused || self.is_in_service_of(other)
    }

    /// Whether one of its full names is really that of a resource that it only configures, as the
    /// ID of a queue's policy is the queue's. Destroying it then leaves that resource alone.
    pub fn borrows(&self, full_name: &str) -> bool {
        let is_project = full_name.starts_with("projects/") && full_name.split('/').count() == 2;
        let is_setting = self.facts.borrows_id
            || self.family.ends_with("_association")
            || (self.family.starts_with("google_") && self.family.ends_with("_iam_policy"))
            || (is_project && self.family != "google_project");
        // `queue_url` in an `aws_sqs_queue_policy` is named after the middle of its type.
        let is_named_as_parent = self.instance.attributes.iter().any(|attribute| {
            let noun = noun_in(&attribute.path);
            normalize(&attribute.text) == full_name
                && self.family.contains(&format!("_{noun}_"))
                && !self.family.ends_with(&format!("_{noun}"))
        });
        is_setting || is_named_as_parent
    }

    /// Returns words of which any instance that is the same resource has one, unless the two share
    /// a full name.
    pub fn short_names(&self) -> Vec<&str> {
        let attributes = &self.instance.attributes;
        let known_by = self.facts.known_by.first();
        let mut words = vec![self.id, self.id.map(last_segment), self.name];
        words.push(self.file().map(last_segment));
        words.push(known_by.and_then(|path| attributes.get(path)));
        words.push(
            self.grant
                .as_ref()
                .map(|grant| last_segment(&grant.resource)),
        );
        let mut words: Vec<&str> = words.into_iter().flatten().collect();
        words.dedup();
        words
    }

    /// Whether `other` tracks the resource that this one does.
    pub fn sameness(&self, other: &Self) -> Sameness {
        if self.family != other.family {
            let is_within_grant = self
                .grants(other)
                .is_some_and(|(ours, theirs)| theirs.covers(ours));
            return same_if(is_within_grant || self.is_other_type_for(other));
        }
        if self.is_anonymous() || other.is_anonymous() {
            return self.sameness_of_anonymous(other);
        }
        if let Some((ours, theirs)) = self.file().zip(other.file()) {
            return same_if(path_clean::clean(ours) == path_clean::clean(theirs));
        }
        if let Some((ours, theirs)) = self.grants(other)
            && theirs.covers(ours)
        {
            return Sameness::Same;
        }
        self.sameness_by_full_names(other)
            .unwrap_or_else(|| self.sameness_within_scope(other))
    }

    /// Returns both grants, if both instances are parts of IAM policies.
    pub fn grants<'s>(&'s self, other: &'s Self) -> Option<(&'s Grant<'a>, &'s Grant<'a>)> {
        self.grant.as_ref().zip(other.grant.as_ref())
    }

    fn shared_full_names<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = &'s str> {
        let shared = self
            .full_names
            .iter()
            .filter(|name| other.full_names.contains(name));
        shared.map(|(_, name)| &**name)
    }

    /// One resource can have several types, as an Azure virtual machine has.
    fn is_other_type_for(&self, other: &Self) -> bool {
        let is_part = self.extends_type_of(other) || other.extends_type_of(self);
        let is_own_name = |name: &str| {
            self.shares_paths_with(other, name) && !self.borrows(name) && !other.borrows(name)
        };
        !is_part && self.shared_full_names(other).any(is_own_name)
    }

    /// Equal IDs are an accident, except in a state and its copy. Different ones prove nothing.
    fn sameness_of_anonymous(&self, other: &Self) -> Sameness {
        let lineage = &self.instance.lineage;
        let is_copy = !lineage.is_empty() && *lineage == other.instance.lineage;
        if is_copy && self.id.is_some() && self.id == other.id && self.file() == other.file() {
            Sameness::Same
        } else {
            Sameness::CannotTell
        }
    }

    /// Returns `None` unless the two have full names that can be compared.
    fn sameness_by_full_names(&self, other: &Self) -> Option<Sameness> {
        // A delete goes by the name, so it would hit even a newer resource that has taken it.
        if self.shared_full_names(other).next().is_some() {
            return Some(Sameness::Same);
        }
        // Each version of a Google type may have paths of its own.
        let is_one_version = self.instance.kind == other.instance.kind;
        let is_comparable = |(form, _): &&(Form, _)| is_one_version || *form != Form::GooglePath;
        let mut verdict = None;
        for (form, ours) in self.full_names.iter().filter(is_comparable) {
            for (_, theirs) in other.full_names.iter().filter(|(theirs, _)| theirs == form) {
                if differ_only_in_spelling_of_project(*form, ours, theirs) {
                    return Some(Sameness::CannotTell);
                }
                verdict = Some(Sameness::Different);
            }
        }
        verdict
    }

    fn sameness_within_scope(&self, other: &Self) -> Sameness {
        let is_elsewhere = !self.scope.may_be(&other.scope) || self.has_other_container_than(other);
        if is_elsewhere && !self.facts.is_global {
            return Sameness::Different;
        }
        if let Some(verdict) = self.sameness_by_listed_attributes(other) {
            return verdict;
        }

        let has_same_name = self.name.is_some() && self.name == other.name;
        let is_other_version = self.instance.kind != other.instance.kind;
        let (ours, theirs) = match self.id.zip(other.id) {
            Some(ids) => ids,
            None if self.name.is_none() || other.name.is_none() => return Sameness::CannotTell,
            None if has_same_name => return self.same_unless_unique_ids_differ(other),
            None => return Sameness::Different,
        };
        if ours == theirs
            || (has_same_name && is_other_version)
            || self.has_shorter_form_of_id_of(other)
            || other.has_shorter_form_of_id_of(self)
        {
            return self.same_unless_unique_ids_differ(other);
        }
        let have_one_form = segments(ours).count() == segments(theirs).count();
        let have_other_names = self.name.is_some() && other.name.is_some() && !has_same_name;
        if have_one_form || have_other_names {
            Sameness::Different
        } else {
            Sameness::CannotTell
        }
    }

    /// With one name and two unique IDs, it is in another cluster or has been made again.
    fn same_unless_unique_ids_differ(&self, other: &Self) -> Sameness {
        let differ = self.instance.differing_unique_id(other.instance).is_some();
        if differ && !self.scope.has_owner_of(&other.scope) {
            Sameness::CannotTell
        } else {
            Sameness::Same
        }
    }

    fn sameness_by_listed_attributes(&self, other: &Self) -> Option<Sameness> {
        let mut verdict = None;
        for path in &self.facts.known_by {
            if self.instance.attributes.get(path)? != other.instance.attributes.get(path)? {
                return Some(Sameness::Different);
            }
            verdict = Some(Sameness::Same);
        }
        verdict
    }

    /// Whether the containers that the two name show them to be apart.
    fn has_other_container_than(&self, other: &Self) -> bool {
        // The project is compared as part of the scope, where it may be given by its number.
        let mut paths = TABLE
            .container_attributes(&self.family)
            .filter(|path| *path != "project");
        paths.any(|path| {
            let container_of = |each: &Self| each.instance.attributes.get(path).map(last_segment);
            match (container_of(self), container_of(other)) {
                (Some(ours), Some(theirs)) => !ours.eq_ignore_ascii_case(theirs),
                // What a backend describes has no ID, and the other may name it only in its ID.
                (Some(ours), None) => self.id.is_none() && other.has_path_without(ours),
                (None, Some(theirs)) => other.id.is_none() && self.has_path_without(theirs),
                (None, None) => false,
            }
        })
    }

    fn has_path_without(&self, container: &str) -> bool {
        let is_container = |segment: &str| segment.eq_ignore_ascii_case(container);
        let mut paths = self
            .full_names
            .iter()
            .filter(|(_, name)| name.contains('/'));
        paths.any(|(_, path)| !segments(path).any(is_container))
    }

    /// Whether its ID is the other's with parts left out, as an older provider or an `import` block
    /// has `us-east1/main/pool` for `projects/acme/locations/us-east1/clusters/main/nodePools/pool`.
    fn has_shorter_form_of_id_of(&self, other: &Self) -> bool {
        let Some(id) = self.id else {
            return false;
        };
        // Two paths of the user's own choosing, such as `app/db` and `prod/app/db`, are unrelated.
        let is_other_form = (self.full_names.is_empty() && !other.full_names.is_empty())
            || (self.name.is_some() && self.name == other.name)
            || self.instance.is_import;
        let ends_alike = [other.id.map(last_segment), other.name].contains(&Some(last_segment(id)));

        let mut known: Vec<&str> = other.instance.ids().flat_map(segments).collect();
        known.extend(other.scope.parts().chain(other.name));
        let containers = TABLE.container_attributes(&other.family);
        known.extend(containers.filter_map(|path| other.instance.attributes.get(path)));
        // A project that the other does not state could be the one that this ID starts with.
        let is_known =
            |segment| known.contains(&segment) || self.scope.parts().any(|part| part == segment);
        is_other_form && ends_alike && segments(id).all(is_known)
    }
}

impl Instance {
    /// Whether its identifiers say nothing about any resource outside its own state.
    pub fn is_anonymous(&self) -> bool {
        Identity::of(self).is_anonymous()
    }
}

/// Returns the family of an instance's type, or of the type that a Kubernetes manifest stands for.
fn family_of(instance: &Instance) -> Cow<'_, str> {
    let family = TABLE.family_of(&instance.kind);
    let path = TABLE.facts_of(&family).kind.as_ref();
    let Some(kind) = path.and_then(|path| instance.attributes.get(path)) else {
        return family;
    };
    let mut family = family.split('_').next().unwrap_or_default().to_string();
    for letter in kind.chars() {
        if letter.is_ascii_uppercase() {
            family.push('_');
        }
        family.push(letter.to_ascii_lowercase());
    }
    family.into()
}

/// Returns what an attribute's name says that it refers to: `subnet` for `subnet_ids`.
pub fn noun_in(name: &str) -> &str {
    const ENDINGS: [&str; 9] = [
        "_id",
        "_ids",
        "_name",
        "_names",
        "_arn",
        "_arns",
        "_url",
        "_identifier",
        "_self_link",
    ];
    let stripped = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
    stripped.unwrap_or(name)
}

/// Returns the names in an ID. Of a URL's host, only the first label is the resource's own.
fn segments(id: &str) -> impl Iterator<Item = &str> {
    let location = id
        .split_once("://")
        .and_then(|(_, location)| location.split_once('/'));
    let (label, path) = match location {
        Some((host, path)) => (host.split('.').next(), path),
        None => (None, id),
    };
    label.into_iter().chain(path.split(['/', ':']))
}

fn same_if(is_same: bool) -> Sameness {
    if is_same {
        Sameness::Same
    } else {
        Sameness::Different
    }
}
