//! What may be written down of an instance, so that later runs can compare others with it.

use super::full_name::{Form, form_of, normalize, words_in};
use super::identity::Identity;
use super::instance::Instance;
use super::resource_types::TABLE;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// The path under which a record lists the resources that the instance names.
const REFERENCES: &str = "references";

/// An instance's identifiers, its containers and the cloud resources that it names.
///
/// It holds no other value, and so no secret. Records are stored, so a field may be added only
/// with a default.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Record {
    pub address: String,
    #[serde(rename = "type")]
    pub kind: String,
    /// Its AWS account, where only its state told that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    /// The values at each dotted path.
    attributes: BTreeMap<String, BTreeSet<String>>,
}

impl Record {
    /// Returns `None` for a type whose IDs identify nothing. Those may be secrets themselves, as
    /// the ID of a `random_string` is.
    pub fn of(instance: &Instance) -> Option<Self> {
        let identity = Identity::of(instance);
        if identity.is_anonymous() {
            return None;
        }
        let family = TABLE.family_of(&instance.kind);
        let mut attributes = BTreeMap::<String, BTreeSet<String>>::new();
        let mut add = |path: &str, text: &str| {
            attributes
                .entry(path.into())
                .or_default()
                .insert(text.into());
        };
        for attribute in instance.attributes.iter() {
            // A file's ID is a hash of its content.
            let is_hash = identity.facts.file.is_some() && &*attribute.path == "id";
            if TABLE.is_identifier_of(&family, &attribute.path) && !is_hash {
                add(&attribute.path, &attribute.text);
            } else if identity.may_refer_by(attribute) {
                let names = words_in(&attribute.text).map(normalize);
                for name in names.filter(|name| is_public_name(name)) {
                    add(REFERENCES, &name);
                }
            }
        }
        Some(Self {
            address: instance.address.clone(),
            kind: instance.kind.to_string(),
            account: instance.account.as_deref().map(String::from),
            attributes,
        })
    }

    /// Returns an instance that compares as the recorded one did.
    pub fn to_instance(&self) -> Instance {
        Instance {
            account: self.account.as_deref().map(Into::into),
            ..Instance::new(&self.address, &self.kind, &json!(self.attributes))
        }
    }
}

/// Whether a text can only be the name of a resource. A UUID or a web address could be a token.
fn is_public_name(name: &str) -> bool {
    match form_of(name) {
        Some(Form::GooglePath | Form::AzurePath | Form::Arn) => true,
        Some(Form::AwsId) => name
            .rsplit('-')
            .next()
            .is_some_and(|number| number.len() == 17),
        Some(Form::Url) => name.starts_with("gs://") || name.starts_with("s3://"),
        Some(Form::Random) => false,
        None => name.ends_with(".gserviceaccount.com") && !name.contains(':'),
    }
}
