//! The temporary checkouts in which deleted units are run.

use super::scene::scene;
use crate::support::engines::{data, file};
use crate::support::*;
use std::fs;

#[test]
#[ignore = "needs Terragrunt"]
fn orphans_of_several_commits_are_destroyed_with_one_worktree_at_a_time() {
    let scene = scene();
    let counting = r#"
        terraform {
          before_hook "count" {
            commands = ["plan", "destroy"]
            execute  = ["sh", "-c", "git worktree list | grep -c detached >> CLOUD/counts"]
          }
        }
    "#;
    scene.deploy("a", &file("a", ""), counting);
    scene.deploy("b", &data("b", ""), counting);
    scene.delete(&["a"]);
    scene.delete(&["b"]);

    scene.ok("destroy --orphans --auto-approve");
    let counts = fs::read_to_string(scene.cloud().join("counts")).unwrap();
    assert_eq!(counts, "1\n1\n1\n1\n");
    assert_eq!(scene.files(), ["counts"]);
    assert_eq!(scene.names(), NONE);
    scene.assert_nothing_left_behind();
}

fn add_submodule(outer: &Scene, inner: &Scene, path: &str) {
    let url = inner.repo.display();
    let git = "-c protocol.file.allow=always submodule";
    outer.git(&format!("{git} add -q --name 'the {path}' '{url}' {path}"));
    outer.git(&format!("{git} update -q --init --recursive"));
    outer.commit();
}

#[test]
#[ignore = "needs Terragrunt"]
fn submodules_come_from_this_clone_and_are_never_fetched() {
    let mut scene = scene();
    let nested = Scene::bare();
    nested.write("main.tf", &scene.in_cloud(&file("f", "")));
    nested.commit();
    let modules = Scene::bare();
    modules.write("app/main.tf", r#"module "m" { source = "../nested" }"#);
    add_submodule(&modules, &nested, "nested");
    add_submodule(&scene, &modules, "modules");
    scene.write_unit("app", r#"terraform { source = "../modules//app" }"#);
    scene.commit();
    scene.apply("app");
    scene.remove_folder("app");
    scene.git("rm -q modules");
    scene.commit();

    let with_submodules = scene.repo.clone();
    scene.clone_with("");
    scene
        .fails(
            "destroy --unit app --dry-run",
            "needs the submodule modules",
        )
        .says("git submodule update");

    scene.repo = with_submodules;
    drop((modules, nested));
    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.files(), NONE);
    scene.assert_nothing_left_behind();
}
