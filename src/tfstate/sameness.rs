//! The rule "is the same resource".

use super::full_name::{Form, last_segment};
use super::grant::Grant;
use super::identity::Identity;
use super::resource_types::TABLE;
use super::scope::differ_only_in_spelling_of_project;

/// Whether two instances track one real resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Same,
    Different,
    CannotTell,
}

impl<'a> Identity<'a> {
    /// Returns words of which any instance that is the same resource has one, unless the two share
    /// a full name.
    pub fn short_names(&self) -> Vec<&str> {
        let attributes = &self.instance.attributes;
        let known_by = self.facts.known_by.first();
        let mut words = vec![self.id, self.last_name_in_id(), self.name];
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

    fn last_name_in_id(&self) -> Option<&'a str> {
        segments(self.id?).last()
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
        if let Some((ours, theirs)) = self.grants(other) {
            return same_if(self.id == other.id || theirs.covers(ours));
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
            || (has_same_name && (self.has_bare_id_beside(other) || other.has_bare_id_beside(self)))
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

    /// Whether its ID is one word, such as a number, and the other has a path in its project.
    fn has_bare_id_beside(&self, other: &Self) -> bool {
        let is_bare = self.full_names.is_empty() && self.id == self.last_name_in_id();
        let has_path = other
            .full_names
            .iter()
            .any(|(form, _)| *form == Form::GooglePath);
        is_bare && has_path && self.scope.has_owner_of(&other.scope)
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
    /// has `eu/main/pool` for `projects/acme/locations/eu/clusters/main/nodePools/pool`.
    fn has_shorter_form_of_id_of(&self, other: &Self) -> bool {
        let Some(id) = self.id else {
            return false;
        };
        // Two paths of the user's own choosing, such as `app/db` and `prod/app/db`, are unrelated.
        let is_other_form = (self.full_names.is_empty() && !other.full_names.is_empty())
            || (self.name.is_some() && self.name == other.name)
            || self.instance.is_import;
        let ends_alike = [other.last_name_in_id(), other.name].contains(&self.last_name_in_id());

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
