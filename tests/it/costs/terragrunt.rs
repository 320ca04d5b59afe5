//! Each start of Terragrunt costs about as much as a small plan.

use super::*;
use crate::support::engines::file;

#[test]
#[ignore = "needs Terragrunt"]
fn terragrunt_is_run_once_unless_it_may_have_work_of_its_own() {
    let hook = r#"
        terraform {
          after_hook "nothing" {
            commands = ["destroy"]
            execute  = ["true"]
          }
        }
    "#;
    let with_hooks = r#"include "hooks" { path = "../hooks.hcl" }"#;
    #[rustfmt::skip]
    let cases = [
        // The unit's configuration, a variable to set, and Terragrunt's commands.
        ("", "UNRELATED", "--help plan"),
        ("", "TG_NO_AUTO_INIT", "--help init plan"),
        (with_hooks, "UNRELATED", "--help init plan destroy"),
    ];
    for (config, variable, expected) in cases {
        let mut scene = Scene::new().with_engines();
        scene.write("hooks.hcl", hook);
        scene.units(&["dns"]);
        scene.deploy("app", &file("f", ""), config);
        scene.delete(&["app"]);

        scene.set(variable, "true");
        let log = scene.ok("destroy --unit app --auto-approve -v").err;
        let runs = log.split("running terragrunt ").skip(1);
        let commands = Vec::from_iter(runs.filter_map(|run| run.split(' ').next()));
        assert_eq!(commands.join(" "), expected);
        assert!(!log.contains("Initializing"), "{log}");
        assert_eq!(scene.files(), NONE);
    }
}
