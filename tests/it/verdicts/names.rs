//! The names in an orphan's state show who still needs it, where history has lost the thread.

use super::scene::*;
use crate::support::*;
use serde_json::json;

/// The configuration of a unit that makes one node pool for each name.
fn pools(project: &str, names: &[&str]) -> String {
    format!(
        "terraform {{\n  source = \"tfr:///acme/pools/google?version=1.0.0\"\n}}\n\
         inputs = {{\n  project = {project:?}\n  names = {names:?}\n}}\n"
    )
}

fn write_pools(scene: &Scene, unit: &str, names: &[&str]) {
    scene.write_unit(unit, &pools("shop", names));
}

/// `events` has been applied with two pools, a year ago.
fn applied_events() -> Scene {
    let mut scene = without_engine();
    commit_days_ago(&mut scene, 365);
    scene.units(&["web"]);
    write_pools(&scene, "events", &["orders", "clicks"]);
    scene.commit();
    scene.deployed(&["web"]);
    scene.put(&key("events"), &state(&["orders-4f1c", "clicks-9b20"]));
    commit_days_ago(&mut scene, 0);
    scene
}

#[test]
fn a_unit_that_was_given_a_resource_long_ago_is_an_heir_until_it_has_made_its_own() {
    let cases = [
        // The project of the unit that lists `clicks`, what it tracks, and the finding.
        ("shop", vec![], r#"events review ["tracking"]"#),
        ("shop", vec!["views"], r#"events review ["tracking"]"#),
        ("shop", vec!["clicks-9b20"], r#"events review ["tracking"]"#),
        ("shop", vec!["clicks-77aa"], "events destroy []"),
        ("sandbox", vec![], "events destroy []"),
    ];
    for (project, tracked, expected) in cases {
        let mut scene = applied_events();
        commit_days_ago(&mut scene, 200);
        write_pools(&scene, "events", &["orders"]);
        scene.write_unit("tracking", &pools(project, &["clicks", "views"]));
        scene.commit();
        scene.put(&key("tracking"), &state(&tracked));
        commit_days_ago(&mut scene, 0);
        scene.delete(&["events"]);
        assert_eq!(
            scene.findings("action candidates"),
            [expected],
            "{tracked:?}"
        );
    }
}

#[test]
fn a_deployed_branch_keeps_resources_that_were_merged_into_a_unit_which_is_gone_too() {
    let scene = applied_events();
    write_pools(&scene, "shared", &["audit"]);
    scene.commit();
    write_pools(
        &scene,
        "shared",
        &["audit", "billing", "search", "orders", "clicks"],
    );
    scene.delete(&["events"]);
    scene.git("branch production");
    scene.delete(&["shared"]);
    let mut findings = scene.findings("action");
    findings.retain(|finding| finding == "events destroy");
    assert_eq!(findings, [""; 0]);

    scene.git("branch -f production main");
    assert_eq!(scene.findings("action"), ["events destroy"]);
}

#[test]
fn a_pull_request_that_brings_a_unit_back_under_another_path_has_an_heir() {
    let scene = applied_events();
    scene.git("branch early");
    scene.delete(&["events"]);
    let propose = |branch: &str| {
        scene.git(&format!("switch -q {branch}"));
        write_pools(&scene, "data/streams", &["orders", "clicks"]);
        scene.commit();
        scene.git("switch -q main");
    };
    propose("early");
    assert_eq!(scene.findings("action"), ["events destroy"]);

    propose("-c again");
    let waiting = [r#"events review ["again:data/streams"]"#];
    assert_eq!(scene.findings("action candidates"), waiting);
    guarded_by(&scene, "renamed", "events").says("in a checkout that has it");
}

#[test]
fn a_unit_that_went_to_another_tree_has_an_heir_there() {
    let scene = applied_events();
    let root = root_config("data/${path_relative_to_include()}");
    scene.write("../data/root.hcl", &root);
    write_pools(&scene, "../data/streams", &["orders", "clicks"]);
    scene.write(".tgorphan.hcl", r#"other_trees = ["../data"]"#);
    scene.delete(&["events"]);
    let waiting = [r#"events review ["../data/streams"]"#];
    assert_eq!(scene.findings("action candidates"), waiting);

    let imported = state(&["orders-4f1c", "clicks-9b20"]);
    scene.put("data/streams/default.tfstate", &imported);
    assert_eq!(scene.findings("action"), ["events forget"]);
}

/// `events` and `mail` have swapped folders since their last apply.
fn swapped() -> Scene {
    let scene = applied_events();
    write_pools(&scene, "mail", &["inbox"]);
    scene.commit();
    write_pools(&scene, "mail", &["orders", "clicks"]);
    write_pools(&scene, "events", &["inbox"]);
    scene.commit();
    scene
}

#[test]
fn a_state_is_not_moved_to_the_successor_of_a_unit_that_never_wrote_it() {
    let scene = swapped();
    scene.rename("events", "inbox");
    assert_eq!(scene.findings("status action"), ["events renamed review"]);
    scene.ok("plan").says("last seen as mail");

    scene.put(&key("events"), &state(&["inbox"]));
    assert_eq!(scene.findings("status action"), ["events renamed move"]);
}

#[test]
fn a_unit_that_once_had_the_address_is_no_heir_of_a_state_with_other_names() {
    let scene = swapped();
    scene.delete(&["events"]);
    assert_eq!(scene.findings("action"), ["events review"]);

    scene.put(&key("events"), &state(&["inbox"]));
    assert_eq!(scene.findings("action"), ["events destroy"]);
}

#[test]
fn a_unit_that_took_up_the_names_is_cleared_once_it_has_used_them_for_another_type() {
    let scene = applied_events();
    scene.delete(&["events"]);
    let topics = pools("shop", &["orders", "clicks"]).replace("/pools/", "/topics/");
    scene.write_unit("messaging", &topics);
    scene.commit();
    let track = |names: &[&str]| {
        let topic = |name| {
            (
                "google_pubsub_topic",
                json!({"id": format!("topics/{name}")}),
            )
        };
        let topics: Vec<_> = names.iter().map(topic).collect();
        scene.put(&key("messaging"), &state_of(&topics));
    };
    track(&["audit"]);
    assert_eq!(scene.findings("action"), ["events review"]);

    track(&["orders", "clicks"]);
    assert_eq!(scene.findings("action"), ["events destroy"]);
}

#[test]
fn a_part_of_a_split_that_has_taken_its_share_is_no_heir_of_the_rest() {
    let scene = applied_events();
    scene.remove_folder("events");
    write_pools(&scene, "events/clicks", &["clicks"]);
    write_pools(&scene, "events/orders", &["orders"]);
    scene.commit();
    scene.delete(&["events/orders"]);
    assert_eq!(scene.findings("action"), ["events review"]);

    scene.put(&key("events/clicks"), &state(&["clicks-9b20"]));
    assert_eq!(scene.findings("action"), ["events review"]);

    scene.put(&key("events"), &state(&["orders-4f1c"]));
    assert_eq!(scene.findings("action"), ["events destroy"]);
}

#[test]
fn a_twin_that_only_a_deployed_branch_still_has_may_be_waiting_for_the_state() {
    let scene = applied_events();
    write_pools(&scene, "streams", &["orders", "clicks"]);
    scene.commit();
    scene.delete(&["events"]);
    scene.git("branch production");
    scene.delete(&["streams"]);
    assert_eq!(scene.findings("action"), ["events review"]);
}

#[test]
fn a_unit_that_gains_an_entry_from_which_a_name_is_made_is_an_heir() {
    let pool = "resource \"google_KIND\" \"each\" {\n  for_each = var.apps\n  \
                name = \"${each.key}-events\"\n}\n";
    let local = |kind: &str| Some(pool.replace("KIND", kind));
    let heir = r#"shop/events review ["all"]"#;
    let none = "shop/events destroy []";
    let cases = [
        // The module of `all`, unless that is remote, its inputs afterwards, and the finding.
        (
            local("container_node_pool"),
            r#"apps = ["audit", "orders"]"#,
            heir,
        ),
        (
            local("container_node_pool"),
            "apps = { audit = {}, orders = { size = 1 } }",
            heir,
        ),
        (None, r#"apps = ["audit", "orders"]"#, heir),
        (
            local("container_node_pool"),
            r#"apps = ["audit", "search"]"#,
            none,
        ),
        (local("pubsub_topic"), r#"apps = ["audit", "orders"]"#, none),
    ];
    for (module, inputs, expected) in cases {
        let scene = without_engine();
        let source = match &module {
            Some(_) => "",
            None => "terraform {\n  source = \"tfr:///acme/all/google\"\n}\n",
        };
        let write_all = |inputs: &str| {
            scene.write_unit("all", &format!("{source}inputs = {{\n  {inputs}\n}}\n"));
        };
        write_all(r#"apps = ["audit"]"#);
        if let Some(module) = &module {
            scene.write("all/main.tf", module);
        }
        write_pools(&scene, "shop/events", &["orders-events"]);
        scene.commit();
        scene.put(&key("all"), &state(&["audit-events"]));
        scene.put(&key("shop/events"), &state(&["orders-events"]));
        write_all(inputs);
        scene.delete(&["shop"]);
        assert_eq!(scene.findings("action candidates"), [expected], "{inputs}");
    }
}
