//! Chooses what is kept of each instance while a state is being parsed.
//!
//! The choice is a type, so that the parser skips what is not wanted without ever building it. A
//! scan reads attributes as [`Identifiers`] and dependencies as [`IgnoredAny`].

use super::attributes::Attributes;
use super::instance::Instance;
use super::resource_types::TABLE;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};
use std::fmt::{self, Formatter};

/// One way to read a part of an instance.
pub trait Keep: DeserializeOwned {
    /// Stores what was read.
    fn keep_in(self, instance: &mut Instance);
}

/// The attributes that may identify a real resource.
pub struct Identifiers(Attributes);

impl Keep for Identifiers {
    fn keep_in(self, instance: &mut Instance) {
        instance.attributes = self.0;
    }
}

impl<'de> Deserialize<'de> for Identifiers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(IdentifiersVisitor)
    }
}

struct IdentifiersVisitor;

impl<'de> Visitor<'de> for IdentifiersVisitor {
    type Value = Identifiers;

    fn expecting(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object of attributes")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Identifiers, M::Error> {
        let mut wanted = Map::new();
        while let Some(name) = map.next_key::<String>()? {
            if TABLE.leads_to_identifier(&name) {
                wanted.insert(name, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        let mut attributes = Attributes::new(&wanted.into());
        attributes.retain(|path| TABLE.is_identifier(path));
        Ok(Identifiers(attributes))
    }
}

/// All the attributes.
pub struct AllAttributes(Attributes);

impl Keep for AllAttributes {
    fn keep_in(self, instance: &mut Instance) {
        instance.attributes = self.0;
    }
}

impl<'de> Deserialize<'de> for AllAttributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Json::deserialize(deserializer)?;
        Ok(Self(Attributes::new(&values)))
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
