//! Units that choose their own workspace.

use super::scene::without_engine;
use crate::support::engines::file_at;
use crate::support::*;

const SELECTS_PROD: &str = r#"
terraform {
  before_hook "workspace" {
    commands = ["plan", "apply", "destroy"]
    execute  = ["ENGINE", "workspace", "select", "-or-create", "prod"]
  }
}
"#;

fn choosing(workspace: &str) -> String {
    format!(
        r#"
        terraform {{
          extra_arguments "workspace" {{
            commands = ["init", "plan", "apply", "destroy"]
            env_vars = {{ TF_WORKSPACE = "{workspace}" }}
          }}
        }}
        "#
    )
}

#[test]
fn a_workspace_that_no_unit_chooses_any_more_is_an_orphan() {
    let scene = without_engine();
    scene.write("root.hcl", &root_config("live/edge"));
    scene.write_unit("tokyo", &choosing("tokyo"));
    scene.write_unit("lima", &choosing("lima"));
    scene.commit();
    // No unit ever chose `scratch`, so it is simply a workspace of the live unit.
    for workspace in ["tokyo", "lima", "scratch"] {
        let name = format!("live/edge/{workspace}.tfstate");
        scene.put(&name, &state(&[workspace]));
    }
    scene.delete(&["lima"]);
    let expected = ["edge/lima.tfstate lima deleted destroy"];
    assert_eq!(scene.findings("unit status action"), expected);

    scene.write_unit("south-america", &choosing("lima"));
    scene.commit();
    assert_eq!(scene.findings("status"), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_unit_whose_hook_selects_its_workspace_is_destroyed() {
    let scene = Scene::new().with_engines();
    scene.units(&["web"]);
    let engine = std::env::var("TGORPHAN_TEST_ENGINE").unwrap_or("tofu".into());
    let module = file_at("marker", "${terraform.workspace}", "");
    scene.deploy("queue", &module, &SELECTS_PROD.replace("ENGINE", &engine));
    assert_eq!(scene.files(), ["prod"]);
    scene.delete(&["queue"]);

    scene.ok("destroy --unit queue --auto-approve");
    assert_eq!(scene.files(), NONE);
    assert_eq!(scene.names(), NONE);
    scene.assert_nothing_left_behind();
}
