//! What an instance's own attributes say about its delete.

use super::attributes::Attribute;
use super::instance::Instance;
use super::resource_types::TABLE;

impl Instance {
    /// Returns the setting that would make its delete fail, spelled as `name = value`.
    pub fn protection(&self) -> Option<String> {
        let every_type = &TABLE.every_type;
        let facts = self.facts();
        let is_protection = |attribute: &&Attribute| {
            let is_path = |path: &String| **path == *attribute.path;
            let mut values = every_type.protecting_values.iter();
            every_type.protections.iter().any(is_path)
                && !facts.protects_others.iter().any(is_path)
                && values.any(|value| **value == *attribute.text)
        };
        if let Some(attribute) = self.attributes.iter().find(is_protection) {
            return Some(spell(attribute));
        }
        let lacks_snapshot_name = facts.takes_snapshot
            && self.attributes.get("skip_final_snapshot") == Some("false")
            && self.attributes.get("final_snapshot_identifier").is_none();
        lacks_snapshot_name
            .then(|| "skip_final_snapshot = false and no final_snapshot_identifier".into())
    }

    /// Returns the setting with which the provider would report the instance as destroyed and
    /// leave it running, spelled as `name = value`.
    pub fn abandoning_setting(&self) -> Option<String> {
        let abandons = |attribute: &&Attribute| {
            let value = TABLE.every_type.abandoning.get(&*attribute.path);
            value.is_some_and(|value| **value == *attribute.text)
        };
        self.attributes.iter().find(abandons).map(spell)
    }
}

fn spell(
    Attribute {
        path,
        text,
        is_string,
    }: &Attribute,
) -> String {
    if *is_string {
        format!("{path} = \"{text}\"")
    } else {
        format!("{path} = {text}")
    }
}
