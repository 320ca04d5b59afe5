//! Trees and expressions whose answers were recorded from real Terragrunt.

use crate::support::*;
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

fn read_json(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// Each case in a repository of its own, with its name, its answers and its flags.
fn trees() -> impl Iterator<Item = (String, Value, String, Scene)> {
    let folders = fs::read_dir(project_file("fixtures/conformance/addresses"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    folders.filter_map(|folder| {
        let (case, mut scene) = (read_json(folder.join("case.json")), Scene::bare());
        copy_folder(&folder.join("tree"), &scene.repo);
        for (link, target) in case["symlinks"].as_object().into_iter().flatten() {
            fs::create_dir_all(scene.repo.join(link).parent()?).unwrap();
            #[cfg(unix)]
            std::os::unix::fs::symlink(target.as_str()?, scene.repo.join(link)).unwrap();
        }
        case["env"]
            .as_object()?
            .iter()
            .for_each(|(name, value)| scene.set(name, value.as_str().unwrap()));
        scene.commit();
        let flags: Vec<&str> = case["args"]
            .as_array()?
            .iter()
            .flat_map(Value::as_str)
            .collect();
        Some((
            folder.file_name()?.to_str()?.into(),
            case["units"].clone(),
            flags.join(" "),
            scene,
        ))
    })
}

/// Each expression as a unit whose prefix is the hash of its value.
fn expressions() -> (Vec<Value>, Scene) {
    let (cases, scene) = (
        read_json(project_file("fixtures/conformance/expressions.json"))
            .as_array()
            .unwrap()
            .clone(),
        Scene::bare(),
    );
    for (index, case) in cases.iter().enumerate() {
        let text = format!(
            "{}\n{}",
            case["source"].as_str().unwrap(),
            root_config("${sha256(jsonencode(local.x))}")
        );
        scene.write(&format!("u{index:03}/terragrunt.hcl"), &text);
    }
    (cases, scene)
}

#[test]
fn every_tree_resolves_as_recorded() {
    let mut seen = 0;
    for (name, expected, flags, scene) in trees() {
        let listed = scene.json(&format!("units {flags}"));
        let units = listed["units"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|unit| unit["role"] == "unit");
        let addresses: Value = units
            .map(|unit| (unit["path"].as_str().unwrap(), unit["address"].clone()))
            .collect();
        assert_eq!(addresses, expected, "{name}");
        assert_eq!(
            scene.git("status --porcelain --ignored"),
            "",
            "{name} was changed, or one of its commands ran"
        );
        seen += 1;
    }
    assert_eq!(
        seen,
        fs::read_dir(project_file("fixtures/conformance/addresses"))
            .unwrap()
            .count()
    );
}

#[test]
fn no_expression_is_wrong_and_only_the_optional_ones_are_unknown() {
    let (cases, scene) = expressions();
    let listed = scene.json("units");
    assert_eq!(listed["units"].as_array().unwrap().len(), cases.len());
    for (case, unit) in cases.iter().zip(listed["units"].as_array().unwrap()) {
        let recorded = case["sha256"]
            .as_str()
            .map(|hash| format!("gs://{BUCKET}/{hash}/default.tfstate"));
        let is_optional =
            case["required"] == false && (recorded.is_none() || unit["address"].is_null());
        assert!(
            is_optional || unit["address"].as_str() == recorded.as_deref(),
            "{case:#}\n{unit:#}"
        );
    }
}

/// The recordings against whichever Terragrunt is on PATH.
mod recheck {
    use super::*;

    #[test]
    #[ignore = "run by scripts/test --recheck"]
    fn trees_against_real_terragrunt() {
        for (name, expected, flags, scene) in trees() {
            let scene = scene.with_engines();
            for entry in walkdir::WalkDir::new(&scene.repo)
                .into_iter()
                .map(Result::unwrap)
                .filter(|entry| entry.file_type().is_file())
                .collect::<Vec<_>>()
            {
                // These lines need keys or applied state, and have no part in the address.
                let text = fs::read_to_string(entry.path()).unwrap_or_default();
                if text.contains("# dropped when recording") {
                    fs::write(
                        entry.path(),
                        text.split_inclusive('\n')
                            .filter(|line| !line.contains("# dropped when recording"))
                            .collect::<String>(),
                    )
                    .unwrap();
                }
                if entry.file_name() == "terragrunt.stack.hcl"
                    && entry.relative_path().starts_with("live")
                {
                    scene
                        .terragrunt(
                            entry.relative_path().parent().unwrap().to_str().unwrap(),
                            "stack generate",
                        )
                        .exits(0);
                }
            }
            for (unit, address) in expected
                .as_object()
                .unwrap()
                .iter()
                .filter_map(|(unit, address)| Some((unit, address.as_str()?)))
            {
                let Some((bucket, object)) = address
                    .strip_prefix("gs://")
                    .and_then(|rest| rest.split_once('/'))
                else {
                    let rendered: Value =
                        serde_json::from_str(&scene.terragrunt(unit, "render --json").exits(0).out)
                            .unwrap();
                    let parts = ["bucket", "storage_account_name", "container_name", "key"]
                        .map(|part| rendered["remote_state"]["config"][part].as_str());
                    assert_eq!(
                        address.split_once("://").unwrap().1,
                        parts.into_iter().flatten().collect::<Vec<_>>().join("/"),
                        "{name}"
                    );
                    continue;
                };
                scene.gcs.server().store = Default::default();
                scene
                    .gcs
                    .server()
                    .store
                    .create_bucket(bucket, true)
                    .unwrap();
                scene
                    .terragrunt(unit, &format!("run {flags} -- init"))
                    .exits(0);
                assert_eq!(
                    scene.gcs.objects(bucket).into_keys().collect::<Vec<_>>(),
                    [object],
                    "{name}: {unit}"
                );
            }
        }
    }

    #[test]
    #[ignore = "run by scripts/test --recheck"]
    fn expressions_against_real_terragrunt() {
        let (cases, scene) = expressions();
        let scene = scene.with_engines();
        for (index, case) in cases.iter().enumerate() {
            let ran = scene.terragrunt(&format!("u{index:03}"), "render --json");
            let rendered: Value = serde_json::from_str(&ran.out).unwrap_or_default();
            let prefix = rendered["remote_state"]["config"]["prefix"]
                .as_str()
                .filter(|prefix| !prefix.is_empty() && !ran.err.contains("ERROR"));
            assert_eq!(prefix, case["sha256"].as_str(), "{case:#}\n{}", ran.err);
        }
    }
}
