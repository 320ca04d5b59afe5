//! Lock files, lock tables and digests.

use super::{add_one_orphan, requests};
use crate::faults::injection::{Kill, run_until_killed};
use crate::support::clouds::{KEY, LOCK_FILE, root_in};
use crate::support::gcs::{Effect, respond};
use crate::support::*;
use hyper::http::response::Builder;

const FORGET: &str = "forget --unit gone --auto-approve";

#[test]
#[ignore = "needs moto"]
fn a_row_alone_stops_a_change_until_it_is_removed() {
    let (scene, bucket) = Scene::on_s3(|table| table.into());
    add_one_orphan(&scene);
    bucket.lock_row(&key("gone"), LOCK);
    assert_eq!(scene.json("plan")["findings"][0]["lock"]["id"], "x");
    scene.refused(&["locked"], FORGET);
    scene.refused(&["locked"], "unlock --unit gone --lock-id y --auto-approve");
    scene.ok("unlock --unit gone --lock-id x --auto-approve");
    scene.ok(FORGET);
    assert_eq!(
        Vec::from_iter(bucket.rows().into_keys()),
        [format!("{}-md5", key("keep"))]
    );
}

#[test]
#[ignore = "needs moto"]
fn a_row_on_a_live_unit_with_no_state_stops_a_move_and_can_be_removed() {
    let (scene, bucket) = Scene::on_s3(|table| table.into());
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.rename("old", "new");
    bucket.lock_row(&key("new"), LOCK);
    scene.refused(&["locked"], "move --unit old --auto-approve");
    assert_eq!(scene.locks(), [LOCK]);
    scene.ok("unlock --unit new --lock-id x --auto-approve");
    assert_eq!(scene.locks(), NONE);
}

#[test]
#[ignore = "needs moto"]
fn an_orphans_table_is_heeded_whether_its_unit_had_it_or_the_root_has_it_now() {
    for table_comes_first in [true, false] {
        let (scene, bucket) = Scene::on_s3(|_| String::new());
        let mut settings = [bucket.table_setting(), LOCK_FILE.into()];
        if !table_comes_first {
            settings.reverse();
        }
        scene.write("root.hcl", &root_in(bucket.as_ref(), KEY, &settings[0]));
        add_one_orphan(&scene);
        scene.write("root.hcl", &root_in(bucket.as_ref(), KEY, &settings[1]));
        scene.commit();
        bucket.lock_row(&key("gone"), LOCK);
        scene.refused(&["locked"], FORGET);
    }
}

#[test]
#[ignore = "needs moto"]
fn a_table_that_is_gone_stops_a_change_only_while_a_live_unit_names_it() {
    let (scene, bucket) = Scene::on_s3(|_| r#"dynamodb_table = "deleted""#.into());
    add_one_orphan(&scene);
    scene.fails(FORGET, "a lock table was not found");
    assert_eq!(scene.locks(), NONE);

    scene.write("root.hcl", &root_in(bucket.as_ref(), KEY, LOCK_FILE));
    scene.commit();
    assert_eq!(items(&scene.json(FORGET)["notes"]).len(), 0);
}

#[test]
#[ignore = "needs moto"]
fn an_older_table_that_is_closed_to_us_is_told_of() {
    let (scene, bucket) = Scene::on_s3(|table| table.into());
    add_one_orphan(&scene);
    scene.write("root.hcl", &root_in(bucket.as_ref(), KEY, LOCK_FILE));
    scene.commit();
    scene.inject(|request| {
        request
            .object
            .starts_with("row:")
            .then_some(Effect::Refuse(403))
    });
    let notes = scene.json(FORGET)["notes"].to_string();
    assert!(notes.contains("is closed to these credentials"), "{notes}");
}

#[test]
#[ignore = "needs moto"]
fn each_environment_has_its_own_table() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    let key_by_stage =
        r#"${get_env("STAGE", "dev")}/${path_relative_to_include()}/default.tfstate"#;
    let table = format!(
        r#"dynamodb_table = get_env("STAGE", "dev") == "live" ? {:?} : "other""#,
        bucket.name
    );
    scene.write("root.hcl", &root_in(bucket.as_ref(), key_by_stage, &table));
    scene.write(
        ".tgorphan.hcl",
        "environment \"live\" {\n env = { STAGE = \"live\" }\n}\n",
    );
    add_one_orphan(&scene);
    scene.ok(FORGET);
    assert_eq!(scene.stale_digests(), NONE);
}

#[test]
#[ignore = "needs moto"]
fn a_table_that_cannot_be_worked_out_must_be_named() {
    let (mut scene, bucket) = Scene::on_s3(|_| r#"dynamodb_table = run_cmd("false")"#.into());
    add_one_orphan(&scene);
    scene.fails(FORGET, "TGORPHAN_LOCK_TABLE");
    scene.set("TGORPHAN_LOCK_TABLE", &bucket.name);
    scene.ok(FORGET);
    assert_eq!(scene.stale_digests(), NONE);
}

#[test]
#[ignore = "needs moto"]
fn with_neither_kind_of_lock_that_is_said_and_a_lock_file_is_still_heeded() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    add_one_orphan(&scene);
    let shown = scene.ok("forget --unit gone --dry-run").out;
    assert!(
        shown.contains("neither a lock file nor a lock table"),
        "{shown}"
    );
    bucket.put_object(&format!("{}.tflock", key("gone")), LOCK);
    scene.refused(&["locked"], FORGET);
}

#[test]
#[ignore = "needs moto"]
fn a_server_that_refuses_conditions_is_written_to_without_them() {
    let (scene, _) = Scene::on_s3(|_| LOCK_FILE.into());
    add_one_orphan(&scene);
    scene.front().stand_in(|request| {
        let has_condition = ["if-match", "if-none-match"]
            .iter()
            .any(|it| !request.header(it).is_empty());
        let refusal = respond(
            Builder::new().status(501),
            "<Error><Code>NotImplemented</Code></Error>",
        );
        (has_condition && request.head.method != "GET").then_some(refusal)
    });
    scene.ok(FORGET);
    assert_eq!(scene.names(), [key("keep")]);
}

#[test]
#[ignore = "needs moto"]
fn the_digest_goes_before_its_state_and_no_delete_names_a_version() {
    let (scene, _) = Scene::on_s3(|table| table.into());
    add_one_orphan(&scene);
    scene.ok(FORGET);
    let mut deletes = requests(&scene);
    deletes.retain(|request| request.starts_with("delete"));
    let state = key("gone");
    let in_order = [
        format!("row:{state}-md5"),
        state.clone(),
        format!("row:{state}"),
        format!("{state}.tflock"),
    ];
    assert_eq!(deletes, in_order.map(|name| format!("delete {name}")));
    assert!(!scene.requests().iter().any(|it| it.names_generation));
}

#[test]
#[ignore = "needs Terragrunt and moto"]
fn the_engine_can_force_the_locks_of_a_crashed_run() {
    let (scene, _) = Scene::on_s3(|table| format!("{LOCK_FILE}\n{table}"));
    let scene = scene.with_engines();
    scene.units(&["keep"]);
    scene.deploy("r&d", &engines::data("x", ""), "");
    let removal = scene.delete(&["r&d"]);
    run_until_killed(
        &scene,
        "forget --unit r&d --auto-approve",
        1,
        Kill::AfterItHappens,
    );
    scene.heal();
    let labels = scene.locks();
    assert_eq!(labels.len(), 2);

    scene.git(&format!("revert --no-edit {removal}"));
    let label: serde_json::Value = serde_json::from_str(&labels[0]).unwrap();
    scene
        .terragrunt("r&d", &format!("force-unlock -force {}", label["ID"]))
        .exits(0);
    assert_eq!(scene.locks(), NONE);
}
