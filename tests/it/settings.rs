//! Every `.tgorphan.hcl` of a tree counts, from any working directory.

use crate::support::*;

const PROD: &str = r#"environment "prod" { env = { STAGE = "prod" } }"#;

#[test]
fn a_subfolders_settings_count_from_the_root_and_do_not_hide_those_above() {
    let mut scene = Scene::new();
    scene.units(&["team/app", "team/a", "team/b", "team/c"]);
    scene.deployed(&["team/a", "team/b", "team/c"]);
    let ignoring = |unit| format!("ignore_states = [\"gs://{BUCKET}/live/team/{unit}/**\"]\r\n");
    scene.write(".tgorphan.hcl", &ignoring("a"));
    scene.write("team/.tgorphan.hcl", &format!("\u{feff}{}", ignoring("b")));
    scene.write("team/app/.terragrunt-cache/x/.tgorphan.hcl", "broken {");
    scene.write("team/.terragrunt-stack/x/.tgorphan.hcl", "broken {");
    scene.delete(&["team/a", "team/b", "team/c"]);

    for working_dir in ["", "team"] {
        scene.cwd = working_dir.into();
        assert_eq!(scene.findings("status"), ["team/c deleted"]);
    }
}

#[test]
fn a_file_that_a_sparse_checkout_hides_counts() {
    let scene = Scene::new();
    scene.units(&["app", "team/old"]);
    scene.deployed(&["team/old"]);
    let ignored = format!("ignore_states = [\"gs://{BUCKET}/live/team/**\"]");
    scene.write("team/.tgorphan.hcl", &ignored);
    scene.delete(&["team/old"]);
    scene.git("sparse-checkout set app");
    assert_eq!(scene.findings("status"), NONE);
}

#[test]
fn environment_blocks_cover_only_their_folder_in_history_too() {
    let scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.write("shop/.tgorphan.hcl", PROD);
    scene.write("web/.tgorphan.hcl", &PROD.replace("= \"prod", "= \"blue"));
    scene.units(&["dns", "shop/db", "shop/old", "web/cdn"]);
    scene.delete(&["shop/old"]);
    for prefix in [
        "blue/shop/db",
        "blue/web/cdn",
        "prod/dns",
        "prod/shop/db",
        "prod/shop/old",
    ] {
        scene.put(&format!("{prefix}/default.tfstate"), &state(&["pool"]));
    }
    let expected = [
        "blue/shop/db unclaimed",
        "prod/dns other-environment",
        "prod/shop/old deleted",
    ];
    assert_eq!(scene.findings("status"), expected);

    let units = scene.json("units");
    let address = format!("gs://{BUCKET}/blue/web/cdn/default.tfstate");
    assert_eq!(units["units"][2]["environments"]["prod"], address);
}
