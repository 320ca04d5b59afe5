//! The trees that are measured.

use crate::support::*;
use serde_json::json;

/// The locals of the root of a [`tree`], which its prefix reads.
pub const ROOT_LOCALS: &str = r#"locals {
  account = read_terragrunt_config(find_in_parent_folders("account.hcl"))
  region = yamldecode(file(find_in_parent_folders("region.yaml")))
}
"#;
pub const UNIT_PREFIX: &str =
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
    scene.write(
        "root.hcl",
        &format!("{ROOT_LOCALS}{}", root_config(UNIT_PREFIX)),
    );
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

/// Makes units whose addresses read one YAML file, which has an entry for each of them.
pub fn tree_with_shared_yaml(count: usize) -> Scene {
    let scene = Scene::new();
    scene.write("root.hcl", &root_on_yaml());
    let entry = |n: usize| format!("  unit{n}:\n    owner: team{n}\n    tier: standard\n");
    let entries: String = (0..count).map(entry).collect();
    scene.write("common.yaml", &format!("space: live\nunits:\n{entries}"));
    scene.units(&Vec::from_iter((0..count).map(|n| format!("unit{n}"))));
    scene
}

/// A root whose prefix starts with the entry `space` of `common.yaml`.
pub fn root_on_yaml() -> String {
    let space = r#"${yamldecode(file(find_in_parent_folders("common.yaml"))).space}"#;
    root_config(&format!("{space}/${{path_relative_to_include()}}"))
}
