//! What identifies the real resource behind an instance.

use super::full_name::{Form, form_of, last_segment, normalize};
use super::grant::Grant;
use super::instance::Instance;
use super::resource_types::{ResourceType, TABLE};
use super::scope::Scope;
use std::borrow::Cow;

/// Google's services reuse these collections, so `projects/acme/instances/main` can be both a
/// Cloud SQL instance and a Spanner instance.
const SHARED_COLLECTIONS: [&str; 2] = ["instances", "clusters"];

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
        // A path ends in the name, which many types keep in an attribute such as `table_id`.
        let is_path = |text: &str| form_of(text) == Some(Form::GooglePath);
        let ends_in_name =
            facts.is_global || (identity.grant.is_none() && identity.id.is_some_and(is_path));
        if ends_in_name && name.is_none_or(is_path) {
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

    /// Returns the path of the file that it is.
    pub fn file(&self) -> Option<&'a str> {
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
}

impl Instance {
    /// Returns the name that someone chose for its resource, which for a file is the file's name.
    pub fn given_name(&self) -> Option<&str> {
        let identity = Identity::of(self);
        identity.name.or(identity.file().map(last_segment))
    }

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
