//! Where a resource's name is unique. One name in two scopes is two resources.

use super::full_name::{Form, form_of, last_segment, normalize};
use super::instance::Instance;
use super::resource_types::TABLE;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What an instance says of where it is. A part that it does not state could be anything.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// Its project, account or subscription.
    pub owner: Option<&'a str>,
    /// Its zone or region.
    pub place: Option<&'a str>,
    /// Its namespace or resource group.
    pub group: Option<&'a str>,
}

impl<'a> Scope<'a> {
    /// Reads the scope from an instance's attributes, and what they lack from its IDs.
    pub fn of(instance: &'a Instance) -> Self {
        let attributes = &instance.attributes;
        let every_type = &TABLE.every_type;
        let mut scope = Self {
            owner: attributes.first_of(&every_type.owners).map(last_segment),
            place: attributes.first_of(&every_type.places).map(last_segment),
            group: attributes.first_of(&every_type.groups),
        };
        // Azure's names are unique within a resource group, wherever its resources are.
        let mut is_placeless = instance.kind.starts_with("azurerm_");
        for id in instance.ids() {
            let in_id = Self::in_id(id);
            scope.owner = scope.owner.or(in_id.owner);
            scope.place = scope.place.or(in_id.place);
            // A path leaves the place out where the name is unique without it, as a dataset's is.
            is_placeless |=
                in_id.place.is_none() && form_of(&normalize(id)) == Some(Form::GooglePath);
            scope.group = scope.group.or(in_id.group);
        }
        scope.owner = scope.owner.or(instance.account.as_deref());
        if is_placeless {
            scope.place = None;
        }
        scope
    }

    fn in_id(id: &'a str) -> Self {
        if id.starts_with("arn:") {
            let field = |number| id.split(':').nth(number).filter(|text| !text.is_empty());
            return Self {
                owner: field(4).filter(|account| is_number(account)),
                place: field(3),
                group: None,
            };
        }
        let after = |collections: &[&str]| {
            let is_wanted = |segment: &str| {
                let mut wanted = collections.iter();
                wanted.any(|each| each.eq_ignore_ascii_case(segment))
            };
            let mut segments = id.split('/').skip_while(|segment| !is_wanted(segment));
            segments.nth(1)
        };
        Self {
            // Google writes `projects/-` and `projects/_` where the project is to be looked up.
            owner: after(&["projects", "subscriptions"]).filter(|id| !matches!(*id, "-" | "_")),
            place: after(&["locations", "regions", "zones"]),
            group: after(&["resourceGroups"]),
        }
    }

    /// Whether nothing shows that the two are different scopes.
    pub fn may_be(&self, other: &Self) -> bool {
        let agree = |ours: Option<&str>, theirs: Option<&str>, test: fn(&str, &str) -> bool| {
            ours.zip(theirs)
                .is_none_or(|(ours, theirs)| test(ours, theirs))
        };
        agree(self.owner, other.owner, may_be_one_owner)
            && agree(self.place, other.place, overlap)
            && agree(self.group, other.group, str::eq_ignore_ascii_case)
    }

    /// Whether both state one project or account.
    pub fn has_owner_of(&self, other: &Self) -> bool {
        self.owner.is_some() && self.owner == other.owner
    }

    /// Returns the parts that are stated.
    pub fn parts(&self) -> impl Iterator<Item = &'a str> {
        [self.owner, self.place, self.group].into_iter().flatten()
    }
}

/// Whether two names of one form differ only in giving a Google project by its ID and by a number.
pub fn differ_only_in_spelling_of_project(form: Form, ours: &str, theirs: &str) -> bool {
    let split = |name| str::split_once(str::strip_prefix(name, "projects/")?, '/');
    match (form, split(ours), split(theirs)) {
        (Form::GooglePath, Some((our_project, our_rest)), Some((their_project, their_rest))) => {
            our_rest == their_rest && may_be_one_owner(our_project, their_project)
        }
        _ => false,
    }
}

/// A Google project has both an ID and a number, and neither tells the other.
fn may_be_one_owner(ours: &str, theirs: &str) -> bool {
    ours.eq_ignore_ascii_case(theirs) || is_number(ours) != is_number(theirs)
}

/// Whether two places are one, or one is a zone of the other, as `us-east1-b` is of `us-east1`.
fn overlap(ours: &str, theirs: &str) -> bool {
    let is_zone_of = |zone: &str, region: &str| {
        let split = zone.rsplit_once('-');
        split.is_some_and(|(start, letter)| start == region && letter.len() == 1)
    };
    ours.eq_ignore_ascii_case(theirs) || is_zone_of(ours, theirs) || is_zone_of(theirs, ours)
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Tells each AWS instance of a state its account, where the ARNs that its provider configuration
/// has made are all in one. Nearly half of that provider's types have no ARN of their own.
pub fn share_accounts(instances: &mut [Instance], data_sources: &mut [Instance]) {
    // `None` stands for a configuration whose ARNs disagree.
    let mut accounts = FxHashMap::<Arc<str>, Option<Arc<str>>>::default();
    // Other data sources may read what belongs to another account.
    let callers = data_sources
        .iter()
        .filter(|each| &*each.kind == "aws_caller_identity");
    for instance in instances.iter().chain(callers) {
        let arn = instance.attributes.get("arn");
        let Some(account) = arn.and_then(|arn| Scope::in_id(arn).owner) else {
            continue;
        };
        let known = accounts
            .entry(instance.provider.clone())
            .or_insert_with(|| Some(account.into()));
        if known.as_deref() != Some(account) {
            *known = None;
        }
    }
    for instance in instances.iter_mut().chain(data_sources) {
        if instance.account.is_none() && instance.kind.starts_with("aws_") {
            instance.account = accounts.get(&instance.provider).cloned().flatten();
        }
    }
}
