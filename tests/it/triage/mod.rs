//! Deciding what to do about many findings.

mod html;
mod leads;
mod text;

use crate::support::*;
use serde_json::json;

/// Returns a state with this many grants, none of which bills.
fn grants(number: usize) -> String {
    let grant = |it| {
        (
            "google_project_iam_member",
            json!({"id": format!("acme/roles/r{it}")}),
        )
    };
    state_of(&Vec::from_iter((0..number).map(grant)))
}

/// Has six deleted units with free grants, and `ml/gpu`, which bills and needed the live `app`.
fn old_bucket() -> Scene {
    let scene = Scene::new();
    scene.write(
        ".github/CODEOWNERS",
        "* @acme/platform\n/ml/ @acme/research\n",
    );
    let free = Vec::from_iter((1..=6).map(|it| format!("access/team{it}")));
    scene.write_unit("ml/gpu", &depends_on("../../app"));
    scene.units(&["app"]);
    scene.units(&free);
    for (number, unit) in free.iter().enumerate() {
        scene.put(&key(unit), &grants(10 + number));
    }
    scene.deployed(&["ml/gpu"]);
    scene.git("rm -rq access ml");
    scene.git("commit -q -m 'Retire the <b>trial</b>'");
    scene
}
