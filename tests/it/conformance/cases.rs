//! Reads the cases in `fixtures/conformance`, and sets a scene for each.

use crate::support::*;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// What a tree's `case.json` says.
#[derive(Deserialize)]
struct CaseFile {
    args: Vec<String>,
    env: BTreeMap<String, String>,
    #[serde(default)]
    symlinks: BTreeMap<String, String>,
    units: BTreeMap<String, Option<String>>,
}

/// A tree in a repository of its own.
pub struct Tree {
    pub name: String,
    pub scene: Scene,
    /// Flags that both tgorphan and Terragrunt take.
    pub flags: String,
    /// The recorded address of each unit, by its path. It is `None` where there must be none.
    pub addresses: BTreeMap<String, Option<String>>,
}

/// Sets up each tree only when it is reached, so that one server runs at a time.
pub fn trees() -> impl Iterator<Item = Tree> {
    let folders = fs::read_dir(project_file("fixtures/conformance/addresses")).unwrap();
    folders.map(|folder| tree(&folder.unwrap().path()))
}

fn tree(folder: &Path) -> Tree {
    let case = fs::read(folder.join("case.json")).unwrap();
    let case: CaseFile = serde_json::from_slice(&case).unwrap();
    let mut scene = Scene::bare();
    copy_folder(&folder.join("tree"), &scene.repo);
    for (link, target) in &case.symlinks {
        let link = scene.repo.join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, link).unwrap();
    }
    scene.env.extend(case.env);
    scene.commit();
    Tree {
        name: folder.file_name().unwrap().display().to_string(),
        scene,
        flags: case.args.join(" "),
        addresses: case.units,
    }
}

/// A piece of configuration that defines `local.x`.
#[derive(Debug, Deserialize)]
pub struct Expression {
    pub name: String,
    source: String,
    /// The hash of the value as JSON, or `None` if Terragrunt rejects the source.
    pub sha256: Option<String>,
    /// If this is false, tgorphan may leave the value unknown.
    pub required: bool,
}

/// Reads the recorded expressions.
pub fn expressions() -> Vec<Expression> {
    serde_json::from_str(&read_project_file("fixtures/conformance/expressions.json")).unwrap()
}

/// The folder of the unit for the expression with this index. The folders sort as the indices do.
pub fn unit_of(index: usize) -> String {
    format!("u{index:03}")
}

/// Writes each expression as a unit whose prefix is the hash of its value.
pub fn scene_of(expressions: &[Expression]) -> Scene {
    let scene = Scene::bare();
    let remote_state = root_config("${sha256(jsonencode(local.x))}");
    for (index, expression) in expressions.iter().enumerate() {
        let path = format!("{}/terragrunt.hcl", unit_of(index));
        scene.write(&path, &format!("{}\n{remote_state}", expression.source));
    }
    scene
}
