//! A resource that was deleted by hand, and whose name someone has used again.

use super::scene::scene;
use crate::support::gcs::{json_reply, serve};
use crate::support::*;
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const EMAIL: &str = "deployer@acme.iam.gserviceaccount.com";

#[test]
#[ignore = "needs Terragrunt"]
fn a_new_resource_under_the_old_name_is_destroyed_only_if_that_is_allowed() {
    let name = format!("projects/acme/serviceAccounts/{EMAIL}");
    let account = json!({"name": name, "email": EMAIL, "projectId": "acme", "uniqueId": "2002"});
    let deletes = Arc::new(AtomicUsize::new(0));
    let counted = deletes.clone();
    let (_runtime, api) = serve(move |request| {
        if request.head.method == "DELETE" {
            counted.fetch_add(1, Ordering::Relaxed);
        }
        let is_for_account = request.head.uri.path().ends_with(EMAIL);
        let status = if is_for_account { 200 } else { 404 };
        std::future::ready(json_reply(status, account.clone()))
    });

    let mut scene = scene();
    scene.set("HTTPS_PROXY", &format!("http://{api}"));
    scene.set(
        "GOOGLE_IAM_BETA_CUSTOM_ENDPOINT",
        &format!("http://{api}/v1/"),
    );
    scene.write_unit("ci", "");
    scene.write("ci/main.tf", r#"provider "google" { project = "acme" }"#);
    scene.commit();
    let recorded = json!({"id": name, "name": name, "email": EMAIL, "unique_id": "1001"});
    let state = state_of(&[("google_service_account", recorded)]);
    let registry = if scene.uses_terraform() {
        "terraform.io"
    } else {
        "opentofu.org"
    };
    scene.put(&key("ci"), &state.replace("opentofu.org", registry));
    scene.delete(&["ci"]);

    let destroy = "destroy --unit ci --auto-approve";
    scene
        .refused(&["recreated"], destroy)
        .says("unique_id is not the one in the state");
    assert_eq!(deletes.load(Ordering::Relaxed), 0);

    scene.ok(&format!("{destroy} --from state --allow recreated"));
    assert_eq!(deletes.load(Ordering::Relaxed), 1);
}
