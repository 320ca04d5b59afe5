//! Holds the names in the table of resource types to the schemas of the real providers.

use crate::tfstate::resource_types::{ResourceType, TABLE, fits};
use serde_json::{Value as Json, json};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fs};

const PROVIDERS: [&str; 7] = [
    "aws",
    "azurerm",
    "google",
    "helm",
    "kubernetes",
    "local",
    "random",
];
/// The first has no schema. The others have no attribute in the table, so their providers are not
/// worth installing.
const UNCHECKED: [&str; 4] = [
    "kubernetes_custom_resource_definition",
    "null_resource",
    "time_*",
    "tls_*",
];
/// No path in the table has more names, and some of AWS's schemas nest very deeply.
const DEEPEST: usize = 3;

/// The paths of the attributes of each resource type.
struct Schemas(BTreeMap<String, BTreeSet<String>>);

impl Schemas {
    fn of_real_providers() -> Self {
        let plugins = env::var("TGORPHAN_TEST_PROVIDERS").expect("run this test with scripts/test");
        let root = tempfile::tempdir().unwrap();
        let required: BTreeMap<&str, Json> = PROVIDERS.map(|name| (name, json!({}))).into();
        let module = json!({
            "terraform": {"required_providers": required},
            "resource": {"terraform_data": {"built_in": {}}},
        });
        fs::write(root.path().join("main.tf.json"), module.to_string()).unwrap();
        let run = |arguments: &[&str]| {
            let mut tofu = Command::new("tofu");
            let output = tofu.args(arguments).current_dir(&root).output().unwrap();
            assert!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            output.stdout
        };
        run(&["init", "-plugin-dir", &plugins]);
        let printed: Json =
            serde_json::from_slice(&run(&["providers", "schema", "-json"])).unwrap();

        let mut types = BTreeMap::new();
        for (_, provider) in fields(&printed["provider_schemas"]) {
            for (kind, schema) in fields(&provider["resource_schemas"]) {
                let mut paths = BTreeSet::new();
                add_paths(&schema["block"], &[], &mut paths);
                types.insert(kind.clone(), paths);
            }
        }
        Self(types)
    }

    /// Returns the attributes of each type that a name in the table stands for.
    fn of(&self, name: &str) -> impl Iterator<Item = &BTreeSet<String>> {
        let fitting = self
            .0
            .iter()
            .filter(move |(kind, _)| *kind == name || fits(name, &TABLE.family_of(kind)));
        fitting.map(|(_, paths)| paths)
    }

    fn has(&self, name: &str, path: &str) -> bool {
        // A manifest has no schema, since it is whatever Kubernetes takes.
        let path = if path.starts_with("manifest.") {
            "manifest"
        } else {
            path
        };
        self.of(name).any(|paths| paths.contains(path))
    }
}

fn fields(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

fn add_paths(block: &Json, outer: &[&str], paths: &mut BTreeSet<String>) {
    if outer.len() == DEEPEST {
        return;
    }
    for (name, schema) in fields(&block["attributes"]).chain(fields(&block["block_types"])) {
        let path = [outer, &[name]].concat();
        paths.insert(path.join("."));
        add_paths(&schema["block"], &path, paths);
        add_paths(&schema["nested_type"], &path, paths);
        // An attribute's type may be `["list", ["object", {...}]]`.
        for (inner, _) in fields(&schema["type"][1][1]) {
            paths.insert(format!("{}.{inner}", path.join(".")));
        }
    }
}

/// Returns each attribute that the table names, after the type that must have it.
fn attributes_in_table() -> Vec<(&'static str, &'static str)> {
    let every_type = &TABLE.every_type;
    let others = every_type.protections.iter().chain(&every_type.prose);
    let general = every_type
        .identifiers()
        .chain(others)
        .chain(every_type.abandoning.keys());
    let mut named: Vec<(&str, &str)> = general.map(|path| ("*", path.as_str())).collect();
    for (name, facts) in &TABLE.types {
        named.extend(facts.named_in.iter().map(|path| ("*", path.as_str())));
        for spelling in &facts.spellings {
            let paths = spelling.split(['{', '}']).skip(1).step_by(2);
            named.extend(paths.map(|path| (name.as_str(), path)));
        }
        named.extend(own_attributes(facts).map(|path| (name.as_str(), path)));
        named.extend(
            facts
                .holds
                .iter()
                .map(|(members, path)| (members.as_str(), path.as_str())),
        );
    }
    named
}

fn own_attributes(facts: &ResourceType) -> impl Iterator<Item = &str> {
    let lists = [
        &facts.also_named,
        &facts.lists_users,
        &facts.protects_others,
    ];
    let listed = facts
        .identifiers()
        .chain(lists.into_iter().flatten())
        .chain(&facts.locks)
        .chain(&facts.is_owner);
    let snapshot = ["skip_final_snapshot", "final_snapshot_identifier"];
    listed
        .map(String::as_str)
        .chain(snapshot.into_iter().filter(|_| facts.takes_snapshot))
}

#[test]
#[ignore = "needs OpenTofu and providers"]
fn every_name_in_the_table_is_in_a_providers_schema() {
    let schemas = Schemas::of_real_providers();
    let mut unknown = Vec::new();
    for (name, facts) in &TABLE.types {
        for kind in facts.aliases.iter().chain([name]) {
            if schemas.of(kind).next().is_none() && !UNCHECKED.contains(&kind.as_str()) {
                unknown.push(kind.clone());
            }
        }
    }
    unknown.extend(
        TABLE
            .billable
            .iter()
            .filter(|it| schemas.of(it).next().is_none())
            .cloned(),
    );
    for (kind, path) in attributes_in_table() {
        if !schemas.has(kind, path) {
            unknown.push(format!("{path} of {kind}"));
        }
    }
    assert_eq!(unknown, [""; 0]);
}
