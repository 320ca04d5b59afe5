//! Which states expire.

use super::{expire, expired, settle, workspace};
use crate::every_cloud::in_every_cloud;
use crate::support::clouds::Cloud;
use crate::support::*;

fn with_workspaces() -> Scene {
    let scene = Scene::new();
    scene.units(&["api", "team/web"]);
    for (unit, name) in [
        ("api", "default"),
        ("api", "blue"),
        ("api", "pr-1"),
        ("team/web", "pr-2"),
    ] {
        scene.put(&workspace(unit, name), &state(&[&format!("{unit}-{name}")]));
    }
    scene
}

#[test]
fn a_glob_must_spell_a_part_of_the_workspaces_name() {
    let scene = with_workspaces();
    settle(&scene, "");
    let (one, two) = (workspace("api", "pr-1"), workspace("team/web", "pr-2"));
    let cases: [(&str, &[&str]); 9] = [
        ("**/pr-*.tfstate", &[&one, &two]),
        ("**/{pr,mr}-[0-1].tfstate", &[&one]),
        ("**", &[]),
        ("live/api/*.tfstate", &[]),
        ("live/api", &[]),
        ("**/????.tfstate", &[]),
        ("**/*-*.tfstate", &[]),
        ("**/[a-z]*.tfstate", &[]),
        ("**/default.tfstate", &[]),
    ];
    for (glob, expected) in cases {
        scene.write(".tgorphan.hcl", &expire(&scene, glob, "1s"));
        assert_eq!(expired(&scene), expected, "{glob}");
    }
    scene.write(".tgorphan.hcl", &expire(&scene, "**", "1s"));
    scene.ok("check").says("cannot expire");
    scene.write(".tgorphan.hcl", &expire(&scene, "**/pr-*", "1h"));
    scene.ok("check");
}

#[test]
fn a_workspace_that_is_chosen_ignored_or_out_of_reach_does_not_expire() {
    let mut scene = with_workspaces();
    let block = expire(&scene, "**/pr-*", "1s");
    settle(&scene, "");
    scene.write("team/.tgorphan.hcl", &block);
    assert_eq!(expired(&scene), [workspace("team/web", "pr-2")]);

    let ignored = format!("ignore_states = [{:?}]\n", scene.url("**/pr-2.tfstate"));
    scene.write(".tgorphan.hcl", &(ignored + &block));
    assert_eq!(expired(&scene), [workspace("api", "pr-1")]);
    for choice in ["\"pr-1\"", "get_env(\"WS\", \"blue\")"] {
        let arguments =
            format!("commands = [\"apply\"]\n env_vars = {{ TF_WORKSPACE = {choice} }}");
        scene.write_unit(
            "api",
            &format!("terraform {{\n extra_arguments \"w\" {{\n {arguments}\n}}\n}}\n"),
        );
        assert!(expired(&scene).is_empty(), "{choice}");
    }
    scene.write_unit("api", "");
    scene.set("TF_WORKSPACE", "pr-1");
    assert!(expired(&scene).is_empty());
}

#[test]
fn a_value_expires_unless_it_is_the_current_one_or_a_listed_one() {
    let mut scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.units(&["app"]);
    let of_stage = |stage: &str| format!("{stage}/app/default.tfstate");
    for stage in ["dev", "prod", "pr-1", "pr-2", "pr-demo"] {
        scene.put(&of_stage(stage), &state(&[stage]));
    }
    let listed =
        |stage: &str| format!("environment {stage:?} {{\n env = {{ STAGE = {stage:?} }}\n}}\n");
    let environments = ["dev", "prod", "pr-demo"].map(listed).concat();
    settle(&scene, &expire(&scene, "*/app/default.tfstate", "1s"));
    assert!(expired(&scene).is_empty());

    scene.set("STAGE", "pr-2");
    scene.write(".tgorphan.hcl", &expire(&scene, "de*/**", "1s"));
    assert!(expired(&scene).is_empty(), "the default has expired");
    scene.write(
        ".tgorphan.hcl",
        &(environments.clone() + &expire(&scene, "pr-*/**", "1s")),
    );
    assert_eq!(expired(&scene), [of_stage("pr-1")]);
    scene.ok("plan").says("app (STAGE=pr-1)");
    // A young preview is expected, and so is no longer unclaimed.
    scene.write(
        ".tgorphan.hcl",
        &(environments + &expire(&scene, "pr-*/**", "1h")),
    );
    scene.ok("check");
}

#[test]
fn a_value_that_the_address_does_not_show_does_not_expire() {
    let scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config(r#"${md5(get_env("SITE", "main"))}/app"#),
    );
    scene.units(&["app"]);
    scene.put("abc/app/default.tfstate", &state(&["a"]));
    settle(&scene, &expire(&scene, "ab*/**", "1s"));
    scene.ok("check").says("does not show");
}

#[test]
fn a_mirror_has_no_ages_and_says_so() {
    let scene = with_workspaces();
    scene.write(
        &format!("../mirror/{BUCKET}/{}", workspace("api", "pr-1")),
        &state(&["a"]),
    );
    settle(&scene, &expire(&scene, "**/pr-*", "1s"));
    scene
        .ok("check --mirror ../mirror")
        .says("last write is not known");
}

#[test]
fn a_duration_that_cannot_be_read_is_shown_with_its_line() {
    let scene = with_workspaces();
    scene.write(".tgorphan.hcl", &expire(&scene, "**/pr-*", "a fortnight"));
    scene
        .fails("plan", "is not a duration")
        .says(".tgorphan.hcl:3");
}

#[test]
fn an_expired_preview_leaves_its_units_name_to_the_unit_and_fails_no_pull_request() {
    let scene = with_workspaces();
    settle(&scene, &expire(&scene, "**/pr-*", "1s"));
    let shown = scene.json("show --unit api");
    assert_eq!(
        column(&shown["states"], "address"),
        [scene.url(&key("api"))]
    );
    scene.ok("declare --tidy");
    assert_eq!(scene.git("status --porcelain"), "");

    scene.put(&workspace("api", "pr-1"), &state(&["api-default"]));
    scene.git("switch -q -c change");
    settle(&scene, &expire(&scene, "**/pr-*", "1s"));
    scene.ok("check --base main").says("shared-resources");
    scene.run("check").exits(2);
}

#[test]
fn a_block_that_names_one_preview_outranks_the_rule() {
    let scene = with_workspaces();
    let (kept, forgotten) = (
        scene.url(&workspace("api", "pr-1")),
        scene.url(&workspace("team/web", "pr-2")),
    );
    let acknowledged = format!(
        "acknowledged {{\n state = {kept:?}\n reason = \"demo\"\n until = \"2999-01-01\"\n}}\n"
    );
    let removed = blocks::forgotten(&forgotten, "");
    settle(
        &scene,
        &[expire(&scene, "**/pr-*", "1s"), acknowledged, removed].concat(),
    );
    scene.ok("apply --auto-approve");
    assert_eq!(expired(&scene), [workspace("api", "pr-1")]);
    scene.ok("check");
}

fn a_preview_expires_and_our_own_lock_leaves_its_age_alone(cloud: Cloud) {
    let scene = Scene::on(cloud);
    scene.units(&["api"]);
    let (name, glob) = match scene.url("") {
        url if url.starts_with("s3") => (format!("env:/pr-1/{}", key("api")), "env:/pr-*/**"),
        url if url.starts_with("az") => (format!("{}env:pr-1", key("api")), "**/*env:pr-*"),
        _ => (workspace("api", "pr-1"), "**/pr-*"),
    };
    scene.put(&name, &state(&[]));
    settle(&scene, &expire(&scene, glob, "1s"));
    let written = || column(&scene.json("plan")["findings"], "written");
    let before = written();
    scene.ok("prune --dry-run");
    assert_eq!((expired(&scene), written()), (vec![name], before));
    scene.ok("apply --auto-approve");
    assert!(scene.names().is_empty());
}

in_every_cloud!(a_preview_expires_and_our_own_lock_leaves_its_age_alone);
