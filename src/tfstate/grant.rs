//! Google's IAM types, which manage overlapping parts of one resource's policy.
//!
//! An `_iam_policy` is the whole policy, an `_iam_binding` is all members of one role, and an
//! `_iam_member` is one member of one role.

use super::full_name::{form_of, last_segment, normalize};
use super::instance::Instance;
use std::borrow::Cow;

/// How much of a policy a type manages. A later variant is more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Member,
    Binding,
    Policy,
}

/// The part of a policy that one instance manages.
pub struct Grant<'a> {
    instance: &'a Instance,
    extent: Extent,
    /// The family of the type whose policy it is, such as `google_project`.
    resource_family: String,
    /// The ID of the resource whose policy it is.
    pub resource: Cow<'a, str>,
}

impl<'a> Grant<'a> {
    /// Returns `None` unless the instance is of one of the three types.
    pub fn of(instance: &'a Instance, family: &str) -> Option<Self> {
        let (resource_family, suffix) = family.rsplit_once("_iam_")?;
        let extent = match suffix {
            _ if !family.starts_with("google_") => return None,
            "member" => Extent::Member,
            "binding" => Extent::Binding,
            "policy" => Extent::Policy,
            _ => return None,
        };
        // The ID is the resource's, followed by the role and the member where there are any.
        let id = instance.attributes.get("id")?;
        let resource = match instance.attributes.get("role") {
            Some(role) => &id[..id.find(&format!("/{role}"))?],
            None if extent == Extent::Policy => id,
            None => return None,
        };
        Some(Self {
            instance,
            extent,
            resource_family: resource_family.into(),
            resource: normalize(resource),
        })
    }

    /// Whether everything that `other` grants is granted by this too.
    pub fn covers(&self, other: &Self) -> bool {
        if !self.may_overwrite(other) {
            return false;
        }
        let attributes = &self.instance.attributes;
        match (self.extent, attributes.get("policy_data")) {
            (Extent::Policy, Some(policy)) => {
                let policy = policy.to_lowercase();
                let mut wanted = other.members().chain(other.instance.attributes.get("role"));
                wanted.all(|text| policy.contains(&format!("\"{}\"", text.to_lowercase())))
            }
            (Extent::Policy, None) => true,
            (Extent::Binding | Extent::Member, _) => {
                let is_ours = |theirs| self.members().any(|ours| ours.eq_ignore_ascii_case(theirs));
                // Two bindings of one role overwrite each other, whoever their members are.
                other.extent == Extent::Binding || other.members().all(is_ours)
            }
        }
    }

    /// Whether this manages more of one policy than `other`, so that its delete revokes that too.
    pub fn encloses(&self, other: &Self) -> bool {
        self.extent > other.extent && self.may_overwrite(other)
    }

    fn may_overwrite(&self, other: &Self) -> bool {
        let agree_on =
            |path| self.instance.attributes.get(path) == other.instance.attributes.get(path);
        let is_same_policy =
            self.resource_family == other.resource_family && self.is_on_resource_of(other);
        let has_same_role = agree_on("role") && agree_on("condition.title");
        is_same_policy
            && self.extent >= other.extent
            && (self.extent == Extent::Policy || has_same_role)
    }

    /// One ID may give the resource as `acme/eu/main`, and another by its full path.
    fn is_on_resource_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&*self.resource, &*other.resource);
        let is_short_for = |short: &str, long: &str| {
            let is_in_long = |name| long.split('/').any(|each| each == name);
            form_of(short).is_none()
                && last_segment(short) == last_segment(long)
                && short.split('/').all(is_in_long)
        };
        ours == theirs || is_short_for(ours, theirs) || is_short_for(theirs, ours)
    }

    fn members(&self) -> impl Iterator<Item = &'a str> {
        let attributes = &self.instance.attributes;
        attributes.all("member").chain(attributes.all("members"))
    }
}
