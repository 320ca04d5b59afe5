//! What `show` may print of an instance, so that a person can find it in the cloud's console.

use super::attributes::Attributes;
use super::instance::Instance;
use super::scope::Scope;
use super::state::State;
use serde_json::Value as Json;
use std::collections::BTreeMap;

/// An instance's project, place and ID. Each is `None` if it is not stated, or may give a secret away.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Whereabouts {
    /// Its project, account or subscription.
    pub project: Option<String>,
    /// Its zone or region.
    pub place: Option<String>,
    pub id: Option<String>,
}

impl Whereabouts {
    /// Returns those of each instance, by its address. A deposed object counts only where there is
    /// no current one.
    ///
    /// The state must have been read in full, since an ID may repeat any value that is sensitive.
    pub fn in_state(state: &State) -> BTreeMap<String, Self> {
        let outputs = sensitive_outputs(state);
        let mut all = BTreeMap::new();
        for instance in state.instances.iter() {
            if !instance.deposed || !all.contains_key(&instance.address) {
                all.insert(instance.address.clone(), Self::of(instance, &outputs));
            }
        }
        all
    }

    fn of(instance: &Instance, sensitive_outputs: &Attributes) -> Self {
        let facts = instance.facts();
        // Such an ID is the random value itself, or a hash of a file's content.
        if facts.is_anonymous || facts.file.is_some() {
            return Self::default();
        }
        let mut secrets = secrets_of(instance);
        let outputs = sensitive_outputs.iter().filter(|output| output.is_string);
        secrets.extend(outputs.map(|output| &*output.text));
        let public = |text: Option<&str>| {
            let overlaps = |text: &str, secret: &str| {
                text.contains(secret) || secret.split(['/', ':']).any(|part| part == text)
            };
            let is_public = |text: &&str| !secrets.iter().any(|secret| overlaps(text, secret));
            text.filter(is_public).map(String::from)
        };
        let scope = Scope::of(instance);
        Self {
            project: public(scope.owner),
            place: public(scope.place.or(instance.attributes.get("location"))),
            id: public(instance.ids().next()),
        }
    }
}

fn sensitive_outputs(state: &State) -> Attributes {
    let outputs = state.outputs.iter();
    let outputs = outputs.filter_map(|(_, raw)| serde_json::from_str::<Json>(raw.get()).ok());
    let sensitive = outputs.filter(|output| output["sensitive"] == true);
    Attributes::new(&sensitive.map(|output| output["value"].clone()).collect())
}

fn secrets_of(instance: &Instance) -> Vec<&str> {
    let mut secrets = Vec::new();
    for attribute in instance.attributes.iter() {
        let top_level = attribute.path.split('.').next().unwrap_or_default();
        if instance.is_sensitive(top_level) {
            secrets.push(&*attribute.text);
        }
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn nothing_is_shown_that_is_or_repeats_a_secret() {
        let id = "projects/acme/zones/us-east1-b/disks/data";
        let attributes = json!({"id": id, "name": "data", "key": {"raw": "s3cr3t"}});
        // The type, its sensitive attribute, and what is shown.
        let cases = [
            (
                "google_compute_disk",
                "key",
                format!("acme us-east1-b {id}"),
            ),
            ("google_compute_disk", "name", "acme us-east1-b".into()),
            ("google_compute_disk", "id", String::new()),
            ("random_string", "key", String::new()),
            ("local_sensitive_file", "key", String::new()),
        ];
        for (kind, sensitive, expected) in cases {
            let instance = Instance {
                sensitive: [sensitive.into()].into(),
                ..Instance::new("a.b", kind, &attributes)
            };
            let Whereabouts { project, place, id } =
                Whereabouts::of(&instance, &Attributes::default());
            let shown = Vec::from_iter([project, place, id].into_iter().flatten());
            assert_eq!(shown.join(" "), expected, "{kind} {sensitive}");
        }
    }
}
