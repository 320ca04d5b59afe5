//! The trees and the histories that are measured.

use crate::support::*;
use serde_json::json;
use std::io::Write;
use std::process::Stdio;

const ROOT_LOCALS: &str = r#"locals {
  account = read_terragrunt_config(find_in_parent_folders("account.hcl"))
  region = yamldecode(file(find_in_parent_folders("region.yaml")))
}
"#;
const PREFIX: &str =
    "${local.account.locals.space}/${path_relative_to_include()}${local.region.suffix}";

/// The first unit that [`tree`] deletes.
pub const FIRST_ORPHAN: &str = "account0/region4/unit19";

/// Makes a tree of deployed units, in regions of 20 and accounts of 200.
///
/// Each unit depends on its region's first. One in a hundred is deleted, each in its own commit.
pub fn tree(count: usize) -> Scene {
    tree_with(count, |scene, unit| scene.deployed(&[unit]))
}

/// Is like [`tree`], but each unit's state has ten resources, and its module imports one of them
/// and reads the state of its region's first unit.
pub fn tree_with_modules(count: usize) -> Scene {
    tree_with(count, |scene, unit| {
        let id_of = |n: usize| format!("projects/p/zones/z/disks/{}-{n}", unit.replace('/', "-"));
        let disk = |n: usize| {
            let attributes =
                json!({"id": id_of(n), "project": "p", "description": "x".repeat(200)});
            ("google_compute_disk", attributes)
        };
        scene.put(&key(unit), &state_of(&Vec::from_iter((0..10).map(disk))));

        let (region, _) = unit.rsplit_once('/').unwrap();
        let id = id_of(0);
        let module = format!(
            r#"import {{
              to = google_compute_disk.r0
              id = "{id}"
            }}
            data "terraform_remote_state" "first" {{
              backend = "gcs"
              config  = {{ bucket = "{BUCKET}", prefix = "live/{region}/unit0" }}
            }}
            "#
        );
        scene.write(&format!("{unit}/main.tf"), &module);
    })
}

fn tree_with(count: usize, deploy: impl Fn(&Scene, &str)) -> Scene {
    let scene = Scene::new();
    scene.write("root.hcl", &format!("{ROOT_LOCALS}{}", root_config(PREFIX)));
    let inputs: String = (0..25)
        .map(|n| format!("  setting_{n} = \"value-{n}-of-a-typical-length\"\n"))
        .collect();

    let mut to_delete = Vec::new();
    for n in 0..count {
        let account = format!("account{}", n / 200);
        let region = format!("{account}/region{}", n / 20 % 10);
        let unit = format!("{region}/unit{}", n % 20);
        let dependencies = match n % 20 {
            0 => String::new(),
            _ => depends_on("../unit0"),
        };
        let config = format!("{dependencies}locals {{\n  n = {n}\n}}\ninputs = {{\n{inputs}}}\n");
        scene.write_unit(&unit, &config);
        scene.write(&format!("{region}/region.yaml"), "suffix: \"\"\n");
        let account_locals = "locals {\n  space = \"live\"\n}\n";
        scene.write(&format!("{account}/account.hcl"), account_locals);
        deploy(&scene, &unit);
        if n % 100 == 99 {
            to_delete.push(unit);
        }
    }

    scene.git("config gc.auto 0");
    scene.commit();
    for unit in to_delete {
        scene.delete(&[&unit]);
    }
    scene.git("gc -q");
    scene
}

/// What each commit of a long history changes.
#[derive(Clone, Copy)]
pub enum Churn {
    /// A file that no unit reads.
    OtherFiles,
    /// The inputs of a live unit, which leaves its address as it is.
    UnitInputs,
}

impl Churn {
    /// Returns the path and the new text of the file that the commit with this number changes.
    fn file(self, n: usize) -> (String, String) {
        match self {
            Self::OtherFiles => {
                let path = format!("app/{}/file{}.txt", n % 10, n % 100);
                (path, n.to_string())
            }
            Self::UnitInputs => {
                let path = format!("account0/region{}/unit{}/terragrunt.hcl", n % 10, n % 19);
                (path, format!("{INCLUDE}inputs = {{ n = {n} }}\n"))
            }
        }
    }
}

/// Adds commits to `main` through `git fast-import`, and checks out the last.
pub fn add_commits(scene: &Scene, count: usize, churn: Churn) {
    let mut command = scene.command("git", "fast-import --quiet");
    let mut import = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stream = import.stdin.take().unwrap();
    for n in 0..count {
        let now = jiff::Timestamp::now().as_second();
        let (path, text) = churn.file(n);
        let mut commit = String::from("commit refs/heads/main\n");
        commit += &format!("committer test <test@example.invalid> {now} +0000\n");
        commit += "data 0\n";
        if n == 0 {
            commit += "from refs/heads/main^0\n";
        }
        commit += &format!("M 100644 inline {path}\n");
        commit += &format!("data {}\n{text}\n", text.len());
        stream.write_all(commit.as_bytes()).unwrap();
    }
    drop(stream);
    assert!(import.wait().unwrap().success());
    scene.git("reset -q --hard");
    scene.git("gc -q");
}
