//! Chooses what is kept of each instance while a state is being parsed.
//!
//! The choice is a type, so that the parser skips what is not wanted without ever building it. A
//! scan reads attributes as [`Identifiers`] and dependencies as [`IgnoredAny`].

use super::instance::Instance;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;

/// One way to read a part of an instance.
pub trait Keep: DeserializeOwned {
    /// Stores what was read.
    fn keep_in(self, instance: &mut Instance);
}

/// The attributes that may identify a real resource.
#[derive(Deserialize)]
pub struct Identifiers {
    id: Option<Json>,
    self_link: Option<Json>,
    arn: Option<Json>,
}

/// Keeps only the identifiers among the attributes.
impl Keep for Identifiers {
    fn keep_in(self, instance: &mut Instance) {
        instance.ids = [self.id, self.self_link, self.arn].map(|value| identifier(value.as_ref()));
    }
}

/// Keeps all the attributes.
impl Keep for Json {
    fn keep_in(self, instance: &mut Instance) {
        instance.ids = ["id", "self_link", "arn"].map(|name| identifier(self.get(name)));
        instance.attributes = Some(Box::new(self));
    }
}

/// Keeps the dependencies.
impl Keep for Vec<String> {
    fn keep_in(self, instance: &mut Instance) {
        instance.dependencies = self;
    }
}

/// Keeps nothing.
impl Keep for IgnoredAny {
    fn keep_in(self, _: &mut Instance) {}
}

/// Returns an attribute as text, if it has a value that could identify something.
fn identifier(value: Option<&Json>) -> Option<Box<str>> {
    match value? {
        Json::String(text) if !text.is_empty() => Some(text.as_str().into()),
        Json::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
