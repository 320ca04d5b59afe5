//! Holds the recorded answers to whichever Terragrunt is on PATH.

use super::cases::{expressions, scene_of, trees, unit_of};
use crate::support::*;
use serde_json::Value;
use std::fs;

/// This marks the lines that need keys or applied state, and have no part in the address.
const DROPPED: &str = "# dropped when recording";

fn drop_marked_lines(scene: &Scene) {
    for file in files_under(&scene.repo) {
        let path = scene.repo.join(file);
        let text = fs::read_to_string(&path).unwrap_or_default();
        if text.contains(DROPPED) {
            let lines = text.split_inclusive('\n');
            let kept: String = lines.filter(|line| !line.contains(DROPPED)).collect();
            fs::write(path, kept).unwrap();
        }
    }
}

fn generate_stacks(scene: &Scene) {
    for file in files_under(&scene.repo) {
        if file.starts_with("live") && file.ends_with("terragrunt.stack.hcl") {
            let folder = file.parent().unwrap().to_str().unwrap();
            scene.terragrunt(folder, "stack generate").exits(0);
        }
    }
}

/// Runs `init` against an empty bucket, and returns the names of the objects that this creates.
fn objects_after_init(scene: &Scene, unit: &str, flags: &str, bucket: &str) -> Vec<String> {
    scene.reset_buckets(bucket);
    scene
        .terragrunt(unit, &format!("run {flags} -- init"))
        .exits(0);
    scene.gcs.objects(bucket).into_keys().collect()
}

/// Returns an S3 or Azure address without its scheme. There is no server to run `init` against.
fn rendered_location(scene: &Scene, unit: &str) -> String {
    let rendered = scene.terragrunt(unit, "render --json").exits(0).out;
    let rendered: Value = serde_json::from_str(&rendered).unwrap();
    let config = &rendered["remote_state"]["config"];
    let parts: Vec<&str> = ["bucket", "storage_account_name", "container_name", "key"]
        .into_iter()
        .filter_map(|part| config[part].as_str())
        .collect();
    parts.join("/")
}

#[test]
#[ignore = "run by scripts/test --recheck"]
fn trees_against_real_terragrunt() {
    for tree in trees() {
        let scene = tree.scene.with_engines();
        drop_marked_lines(&scene);
        generate_stacks(&scene);
        for (unit, address) in &tree.addresses {
            let Some(address) = address else { continue };
            let what = format!("{}: {unit}", tree.name);
            let (scheme, location) = address.split_once("://").unwrap();
            if scheme == "gs" {
                let (bucket, object) = location.split_once('/').unwrap();
                let created = objects_after_init(&scene, unit, &tree.flags, bucket);
                assert_eq!(created, [object], "{what}");
            } else {
                assert_eq!(rendered_location(&scene, unit), location, "{what}");
            }
        }
    }
}

/// Returns `None` if Terragrunt has rejected the unit. It may print a configuration even then.
fn rendered_prefix(ran: &Ran) -> Option<String> {
    if ran.err.contains("ERROR") {
        return None;
    }
    let rendered: Value = serde_json::from_str(&ran.out).ok()?;
    let prefix = rendered["remote_state"]["config"]["prefix"].as_str()?;
    (!prefix.is_empty()).then(|| prefix.into())
}

#[test]
#[ignore = "run by scripts/test --recheck"]
fn expressions_against_real_terragrunt() {
    let expressions = expressions();
    let scene = scene_of(&expressions).with_engines();
    for (index, expression) in expressions.iter().enumerate() {
        let ran = scene.terragrunt(&unit_of(index), "render --json");
        assert_eq!(
            rendered_prefix(&ran),
            expression.sha256,
            "{expression:#?}{ran}"
        );
    }
}
