//! How the files of one tree add up.

use super::file::SETTINGS_FILE;
use super::settings::Settings;
use crate::backend::Address;
use crate::files::Disk;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A tree with one configuration file in each of some folders.
struct Sample {
    root: PathBuf,
    folders: Vec<PathBuf>,
    _scratch: TempDir,
}

impl Sample {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().join("tree");
        let mut folders = Vec::new();
        for (name, text) in files {
            let folder = path_clean::clean(root.join(name));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(SETTINGS_FILE), text).unwrap();
            if folder.starts_with(&root) {
                folders.push(folder);
            }
        }
        Self {
            root,
            folders,
            _scratch: scratch,
        }
    }

    fn settings(&self) -> Settings {
        let folders: Vec<&Path> = self.folders.iter().map(PathBuf::as_path).collect();
        Settings::of_tree(&Disk::default(), &self.root, &folders, &self.root).unwrap()
    }

    fn folder(&self, unit: Option<&str>) -> Option<PathBuf> {
        unit.map(|unit| self.root.join(unit))
    }
}

fn kept(settings: &Settings, unit_folder: Option<&Path>) -> String {
    let keep = settings.keep_for(unit_folder);
    let texts: Vec<&str> = keep.iter().map(|selector| &*selector.text).collect();
    texts.join(" ")
}

#[test]
fn a_unit_keeps_what_the_files_above_it_keep() {
    let sample = Sample::new(&[
        ("shop", r#"keep = ["shop"]"#),
        (".", r#"keep = ["root"]"#),
        ("..", r#"keep = ["above"]"#),
    ]);
    let settings = sample.settings();
    for (unit, expected) in [
        (Some("shop"), "above root shop"),
        (Some("shop/db"), "above root shop"),
        (Some("shopping"), "above root"),
        (None, "above root shop"),
    ] {
        let folder = sample.folder(unit);
        assert_eq!(kept(&settings, folder.as_deref()), expected, "{unit:?}");
    }
}

#[test]
fn the_nearest_file_names_the_backups_but_cannot_turn_off_require_merged() {
    let sample = Sample::new(&[
        (".", r#"backups = "gs://all/b""#),
        ("prod", "backups = \"gs://prod/b\"\nrequire_merged = true"),
        ("prod/eu", "require_merged = false"),
    ]);
    let settings = sample.settings();
    for (unit, backups, requires_merged) in [
        (Some("dev/app"), "gs://all/b", false),
        (Some("prod/app"), "gs://prod/b", true),
        (Some("prod/eu/app"), "gs://prod/b", true),
        (None, "gs://all/b", true),
    ] {
        let folder = sample.folder(unit);
        let folder = folder.as_deref();
        let found = settings.backups_for(folder).map(Address::url);
        assert_eq!(found.as_deref(), Some(backups), "{unit:?}");
        assert_eq!(settings.requires_merged(folder), requires_merged);
    }
    assert_eq!(settings.all_backups().count(), 2);
}

#[test]
fn the_branches_of_every_file_are_deployed() {
    let sample = Sample::new(&[
        (".", r#"branches = ["staging"]"#),
        ("shop", r#"branches = ["release/*"]"#),
    ]);
    let settings = sample.settings();
    for (name, is_deployed) in [
        ("staging", true),
        ("release/1.2", true),
        ("release/1.2/fix", false),
        ("develop", false),
    ] {
        assert_eq!(settings.is_deployed_branch(name), is_deployed, "{name}");
    }
    for (text, names_branches) in [("branches = []", true), ("keep = []", false)] {
        let settings = Sample::new(&[(".", text)]).settings();
        assert_eq!(settings.names_branches(), names_branches, "{text}");
    }
}

#[test]
fn a_subfolder_ignores_units_elsewhere_only_if_it_says_so() {
    let sample = Sample::new(&[("sandbox", r#"ignore_units = ["**", "../drafts/**"]"#)]);
    let settings = sample.settings();
    for (unit, is_ignored) in [("sandbox/a", true), ("drafts/a", true), ("prod/a", false)] {
        let folder = sample.root.join(unit);
        assert_eq!(settings.ignores_folder(&folder), is_ignored, "{unit}");
    }
}

#[test]
fn the_environments_of_nested_files_combine() {
    let outer = r#"environment "prod" { env = { STAGE = "prod" } }"#;
    for (name, env, expected) in [
        ("prod", r#"STAGE = "live""#, "prod: live"),
        ("prod", r#"ZONE = "eu""#, "prod: prod eu"),
        ("test", r#"STAGE = "test""#, "prod: prod, test: test"),
        (
            "eu",
            r#"ZONE = "eu""#,
            "prod: prod, eu: eu, prod+eu: prod eu",
        ),
    ] {
        let inner = format!("environment {name:?} {{ env = {{ {env} }} }}");
        let sample = Sample::new(&[(".", outer), ("shop", &inner)]);
        let settings = sample.settings();
        let described = |unit: &str| {
            let mut lines = Vec::new();
            for block in settings.environments_in(&sample.root.join(unit)) {
                let values: Vec<String> = block.env.into_values().collect();
                lines.push(format!("{}: {}", block.name, values.join(" ")));
            }
            lines.join(", ")
        };
        assert_eq!(described("shop/db"), expected);
        assert_eq!(described("dns"), "prod: prod");
    }
}

#[test]
fn another_commits_safeguards_are_read_whatever_else_its_files_say() {
    let strange = "keep = [\"shop\"]\nnew_key = var.x\nother_trees = [\"gone\"]\nnew_block {}\n";
    let sample = Sample::new(&[
        ("..", r#"keep = ["above"]"#),
        (".", r#"keep = ["root"]"#),
        ("shop", strange),
        ("dns", "keep = ["),
    ]);
    let above = |unit| Settings::above(&Disk::default(), &sample.root, &sample.root.join(unit));
    assert_eq!(kept(&above("shop/db").unwrap(), None), "root shop");
    let error = above("dns").err().unwrap().to_string();
    assert!(error.starts_with("dns/.tgorphan.hcl: "), "{error}");
}
