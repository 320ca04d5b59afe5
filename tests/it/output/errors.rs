//! The errors that a user is most likely to meet.

use super::scenes::deleted_db;
use crate::support::transcript::Transcript;
use crate::support::*;

#[test]
fn mistakes_in_a_command() {
    let scene = deleted_db();
    scene.units(&["eu/pool", "us/pool"]);
    scene.deployed(&["eu/pool", "us/pool"]);
    scene.delete(&["eu", "us"]);
    let commands = [
        "show --unit absent",
        "show --unit 'absent/**'",
        "show --unit pool",
        "show --unit db --workspace green",
        "show --unit gs://acme-state/live/absent/default.tfstate",
        "show --unit gs://elsewhere/default.tfstate",
        "check --base absent",
        "prune --unit db --auto-approve",
        "prune --mirror . --auto-approve",
        "move --unit db --auto-approve",
        "move --unit '**' --auto-approve",
        "move --unit db --to absent --auto-approve",
        "move --unit db --to gs://acme-state/live/app/blue.tfstate --auto-approve",
        "move --unit '*/pool' --to app --auto-approve",
        "forget --unit absent --auto-approve --format json",
        "forget --unit app --only a.typo --auto-approve",
        "destroy --unit db --keep a.typo --auto-approve",
        "destroy --unit db --keep '*' --from config --auto-approve",
        "restore absent --auto-approve",
        "unlock --unit app --lock-id 1 --auto-approve",
    ];
    let mut transcript = Transcript::default();
    transcript.run_all(&scene, &commands);
    transcript.assert_matches("errors_in_a_command");
}

#[test]
fn trouble_in_the_surroundings() {
    let mut transcript = Transcript::default();
    transcript.note("The tree has no units.");
    transcript.run(&Scene::new(), "plan");

    let mut scene = deleted_db();
    transcript.note("A folder is missing.");
    transcript.run_all(
        &scene,
        &["plan --working-dir absent", "plan --mirror absent"],
    );

    transcript.note("A program is missing.");
    transcript.run(&scene, "destroy --unit db --auto-approve");
    scene.set("TG_TF_PATH", "git");
    let command = "destroy --unit db --terragrunt-path absent --auto-approve";
    transcript.run(&scene, command);

    transcript.note("The state is encrypted.");
    scene.put(&key("db"), &encrypted_state());
    transcript.run(&scene, "forget --unit db --only a.b --auto-approve");

    for settings in ["ignore_state = []", "buckets = [", "backups = 3"] {
        transcript.note(&format!(".tgorphan.hcl says: {settings}"));
        scene.write(".tgorphan.hcl", settings);
        transcript.run(&scene, "plan");
    }
    transcript.assert_matches("errors_in_the_surroundings");
}
