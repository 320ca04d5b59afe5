//! `move --only` with a real engine.

use super::states::{move_db_to, names_at, state_with, three_units};
use crate::support::engines::data;
use crate::support::gcs::{Attributes, Target};
use crate::support::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

#[test]
#[ignore = "needs Terragrunt"]
fn modules_counts_and_keys_move_so_that_neither_unit_has_anything_to_do() {
    const CALL: &str =
        "module \"db\" {\n source = \"./db\"\n for_each = toset([\"eu.1\", \"us\"])\n}\n";
    let scene = Scene::new().with_engines();
    let hosts = |keys: &str| data("host", &format!("for_each = toset([{keys}])"));
    let (wildcard, others) = (r#""*.a \"b\"""#, r#""www.a \"b\"""#);
    let disks = data("disk", "count = 2");
    for unit in ["shop", "database"] {
        scene.write(&format!("{unit}/db/main.tf"), &data("main", "count = 1"));
    }
    let whole = format!("{CALL}{disks}{}", hosts(&format!("{wildcard}, {others}")));
    scene.deploy("shop", &whole, "");
    scene.write("shop/main.tf", &hosts(others));
    scene.write_unit("database", "");
    scene.write(
        "database/main.tf",
        &format!("{CALL}{disks}{}", hosts(wildcard)),
    );
    scene.commit();

    let only = format!("--only module.db --only '*.disk' --only 'terraform_data.host[{wildcard}]'");
    let done = scene.json(&format!(
        "move --unit shop {only} --to database --verify --auto-approve"
    ));
    let moved = json!([
        r#"module.db["eu.1"].terraform_data.main[0]"#,
        r#"module.db["us"].terraform_data.main[0]"#,
        "terraform_data.disk[0]",
        "terraform_data.disk[1]",
        format!("terraform_data.host[{wildcard}]"),
    ]);
    assert_eq!(done["changes"][0]["moves"], moved);
    let verified = "Verified: the next apply of database would change no resource.";
    assert_eq!(done["changes"][0]["notes"], json!([verified]));
    assert_eq!(scene.tracked("database"), moved);
    for unit in ["shop", "database"] {
        scene.terragrunt(unit, "plan -detailed-exitcode").exits(0);
    }
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn each_workspace_goes_to_its_namesake_and_an_emptied_orphan_is_removed() {
    const BLUE: &str = "live/shop/blue.tfstate";
    let scene = three_units(Scene::new().with_engines());
    scene.put(BLUE, &state_with(&["db"]));
    scene.delete(&["shop"]);
    let before = scene.objects();

    let command = move_db_to("storage");
    scene
        .ok(&format!("{command} --dry-run"))
        .says("4 states to change, 2 resources to move.");
    assert_eq!(scene.everything(), before);

    scene.ok(&command).says("and removed its own state");
    assert_eq!(names_at(&scene, &key("shop")), ["web"]);
    assert_eq!(names_at(&scene, &key("storage")), ["db", "files"]);
    assert_eq!(names_at(&scene, "live/storage/blue.tfstate"), ["db"]);
    assert!(!scene.objects().contains_key(BLUE));
    let backups: Vec<String> = scene.everything().into_values().collect();
    assert!(before.values().all(|text| backups.contains(text)));
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_advice_on_a_split_unit_leads_through_each_heir_to_a_clean_check() {
    let scene = Scene::new().with_engines();
    let write = |unit: &str, names: &[&str]| {
        let module: String = names.iter().map(|name| data(name, "")).collect();
        scene.write_unit(unit, "");
        scene.write(&format!("{unit}/main.tf"), &module);
    };
    write("shop", &["db", "web"]);
    scene.commit();
    scene.put(&key("shop"), &state_with(&["db", "web"]));
    scene.remove_folder("shop");
    write("shop/db", &["db"]);
    write("shop/web", &["web"]);
    scene.commit();

    let advised = format!("move --unit gs://{BUCKET}/{} --only", key("shop"));
    for name in ["db", "web"] {
        assert_eq!(scene.findings("action"), ["shop review"]);
        scene
            .ok("plan")
            .says(&format!("`tgorphan {advised} ADDR --to"));
        scene.ok(&format!(
            "{advised} terraform_data.{name} --to shop/{name} --auto-approve"
        ));
    }
    scene.ok("check");
    assert_eq!(scene.names(), [key("shop/db"), key("shop/web")]);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_live_unit_keeps_its_emptied_state_and_is_told_what_its_next_apply_would_do() {
    let scene = three_units(Scene::new().with_engines());
    scene.write_unit("storage", "");
    scene.write("storage/main.tf", &data("files", ""));
    scene.write_unit("database", "");
    scene
        .ok("move --unit storage --only '*' --to database --auto-approve")
        .says("storage still declares terraform_data.files, so its next apply would create")
        .says("database does not declare terraform_data.files, so its next apply would destroy");
    assert_eq!(scene.tracked("storage"), json!([]));
    assert!(scene.objects().contains_key(&key("storage")));
}

#[test]
#[ignore = "needs Terragrunt"]
fn each_state_is_written_under_its_own_key() {
    const CUSTOMER_KEY: [u8; 32] = [7; 32];
    const KMS_KEY: &str = "projects/p/locations/eu/keyRings/r/cryptoKeys/k";
    let scene = three_units(Scene::new().with_engines());
    let with_key = |unit: &str, argument: String| {
        let config = backend(BUCKET, &format!("live/{unit}"), &argument);
        scene.write(&format!("{unit}/terragrunt.hcl"), &config);
    };
    let encoded = BASE64_STANDARD.encode(CUSTOMER_KEY);
    with_key("shop", format!("encryption_key = {encoded:?}"));
    with_key("database", format!("kms_encryption_key = {KMS_KEY:?}"));
    let sealed = Target::new(BUCKET, &key("shop"));
    let sealed = sealed
        .keyed(&CUSTOMER_KEY, &Sha256::digest(CUSTOMER_KEY))
        .unwrap();
    let text = state_with(&["db", "web"]).into();
    let written = scene
        .gcs
        .server()
        .store
        .write(&sealed, text, Attributes::default());
    written.unwrap();

    scene.ok(&move_db_to("database"));
    let objects = scene.gcs.objects(BUCKET);
    assert!(objects[&key("shop")].key_sha256.is_some());
    assert!(objects[&key("database")].key_sha256.is_none());
    assert_eq!(objects[&key("database")].attributes.kms_key_name, KMS_KEY);
    assert_eq!(names_at(&scene, &key("shop")), ["web"]);
}

#[cfg(unix)]
#[test]
fn an_engine_that_fails_or_does_nothing_changes_nothing_and_leaves_no_copy() {
    let mut scene = three_units(Scene::new());
    let before = scene.everything();
    for (engine, message) in [
        ("false", "`false state` failed"),
        ("true", "as they were to be"),
    ] {
        scene.set("TG_TF_PATH", engine);
        scene.fails(&move_db_to("storage"), message);
        assert_eq!(scene.everything(), before);
        scene.assert_nothing_left_behind();
    }
}
