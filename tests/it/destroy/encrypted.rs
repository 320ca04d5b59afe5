//! States that OpenTofu has encrypted, which only the engine can read.

use super::scene::scene;
use crate::support::engines::file;
use crate::support::*;
use serde_json::json;

const PASSPHRASE: &str = "correct-horse-battery-staple";

/// Deploys and deletes `shop`, with the files `db` and `web`. `encrypted` is the blocks that say
/// what is encrypted.
fn deleted_shop(encrypted: &[&str]) -> Scene {
    let mut scene = scene();
    scene.set("TG_TF_PATH", "tofu");
    let target = |kind: &&str| format!("{kind} {{ method = method.aes_gcm.m }}\n");
    let targets: String = encrypted.iter().map(target).collect();
    let encryption = format!(
        r#"
        variable "passphrase" {{}}
        terraform {{
          encryption {{
            key_provider "pbkdf2" "k" {{
              passphrase    = var.passphrase
              iterations    = 200000
              hash_function = "sha256"
            }}
            method "aes_gcm" "m" {{ keys = key_provider.pbkdf2.k }}
            {targets}
          }}
        }}
        "#
    );
    let config = r#"
        terraform {
          extra_arguments "key" {
            commands           = ["init", "plan", "apply", "destroy"]
            required_var_files = ["${get_terragrunt_dir()}/key.vars"]
          }
        }
    "#;
    scene.write("shop/key.vars", &format!("passphrase = {PASSPHRASE:?}\n"));
    let module = file("db", "") + &file("web", "") + &encryption;
    scene.deploy("shop", &module, config);
    assert!(scene.everything()[&key("shop")].contains("encrypted_data"));
    scene.delete(&["shop"]);
    scene
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_guards_see_what_the_engine_decrypts_and_the_backup_stays_encrypted() {
    let scene = deleted_shop(&["state", "plan"]);
    let encrypted = scene.everything()[&key("shop")].clone();
    let db = json!({"id": "x", "filename": scene.cloud().join("db")});
    scene.put(&key("dns"), &state_of(&[("local_file", db)]));
    scene.refused(&["shared-resources"], "destroy --unit shop --auto-approve");

    scene.put(&key("dns"), &state(&[]));
    scene
        .ok("destroy --unit shop --auto-approve")
        .says("2 resources");
    assert_eq!(scene.files(), NONE);
    assert_eq!(scene.names(), [key("dns")]);
    assert!(scene.everything().values().any(|text| *text == encrypted));
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn keep_holds_in_an_encrypted_state() {
    let scene = deleted_shop(&["state"]);
    scene.fails(
        "destroy --unit shop --keep local_file.bd --auto-approve",
        "`local_file.bd` matches no resource",
    );

    scene.write(".tgorphan.hcl", r#"keep = ["local_file.db"]"#);
    scene.ok("destroy --unit shop --auto-approve");
    assert_eq!(scene.files(), ["db"]);
    assert_eq!(scene.names(), NONE);
}
