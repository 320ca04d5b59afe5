//! Leases, snapshots and signatures on Azure.

use super::{add_one_orphan, requests};
use crate::support::buckets::{AzureContainer, TestBucket, account_sas};
use crate::support::clouds::{Cloud, KEY, root_in};
use crate::support::engines::file;
use crate::support::gcs::respond;
use crate::support::*;
use hyper::http::response::Builder;

const FORGET: &str = "forget --unit gone --auto-approve";

#[test]
#[ignore = "needs Azurite"]
fn a_scan_costs_the_pages_and_one_request_for_each_orphan() {
    let (scene, _) = Scene::on_azure("");
    add_one_orphan(&scene);
    scene.lock("gone", LOCK);
    scene.put("live/gone", "");
    assert_eq!(scene.json("plan")["findings"][0]["lock"]["id"], "x");
    assert_eq!(
        requests(&scene),
        ["list ".into(), format!("read {}", key("gone"))]
    );
}

#[test]
#[ignore = "needs Azurite"]
fn a_lease_with_no_label_can_be_broken_with_the_command_that_is_printed() {
    let (scene, container) = Scene::on_azure("");
    add_one_orphan(&scene);
    container.lease(&key("gone"));
    scene.refused(&["locked"], FORGET).says("unlabelled");
    scene.ok("unlock --unit gone --lock-id unlabelled --auto-approve");
    scene.ok(FORGET);
}

#[test]
#[ignore = "needs Azurite"]
fn a_dry_run_leaves_no_blob_and_no_label() {
    let (scene, container) = Scene::on_azure("");
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.rename("old", "new");
    let before = scene.everything();
    scene.ok("move --unit old --dry-run");
    assert_eq!(scene.everything(), before);
    assert_eq!(container.labelled(), NONE);
}

#[test]
#[ignore = "needs Azurite"]
fn snapshots_are_told_of_before_they_go_with_their_state() {
    let (scene, container) = Scene::on_azure("");
    add_one_orphan(&scene);
    let tells_of_them = || {
        scene
            .ok("forget --unit gone --dry-run")
            .out
            .contains("snapshots")
    };
    assert!(!tells_of_them());
    container.snapshot(&key("gone"));
    assert!(tells_of_them());
    scene.ok(FORGET);
    assert_eq!(scene.names(), [key("keep")]);
}

#[test]
#[ignore = "needs Azurite"]
fn the_backup_of_a_named_workspace_is_no_state_and_restores() {
    let scene = Scene::on(Cloud::Azure);
    add_one_orphan(&scene);
    scene.put(&format!("{}env:blue", key("gone")), &state(&["blue"]));
    let before = scene.objects();
    let record = scene.json(FORGET);
    assert_eq!(scene.json("plan")["summary"]["states"], 1);
    scene.ok(&format!("restore {} --auto-approve", record["backup"]));
    assert_eq!(scene.objects(), before);
}

#[test]
#[ignore = "needs Azurite"]
fn a_sas_opens_the_account_and_is_never_printed() {
    let (mut scene, container) = Scene::on_azure("");
    add_one_orphan(&scene);
    scene.env.remove("ARM_ACCESS_KEY");
    let sas = account_sas(container.account, "rwdlac");
    scene.set("ARM_SAS_TOKEN", &format!("?{sas}"));
    let mut printed = scene.ok(&format!("{FORGET} -vvv")).to_string();

    scene.set("HTTPS_PROXY", "http://127.0.0.1:9");
    printed += &scene
        .fails("plan -vvv --format json", "not answering")
        .to_string();
    let (_, signature) = sas.split_once("sig=").unwrap();
    assert!(!printed.contains(&signature[..12]), "{printed}");
}

#[test]
#[ignore = "needs Azurite"]
fn a_missing_container_and_a_reply_that_is_no_listing_are_errors() {
    let (scene, container) = Scene::on_azure("");
    add_one_orphan(&scene);
    let root = root_in(container.as_ref(), KEY, "");
    scene.write("root.hcl", &root.replace(&container.name, "absent"));
    scene.fails("check", "ContainerNotFound");

    scene.write("root.hcl", &root);
    let page = "<html><body>Sign in to the proxy</body></html>";
    scene
        .front()
        .stand_in(move |_| Some(respond(Builder::new(), page)));
    scene.fails("check", "cannot list");
}

#[test]
#[ignore = "needs Azurite"]
fn two_accounts_are_each_opened_with_their_own_secret() {
    let (scene, _) = Scene::on_azure("");
    let other = AzureContainer::in_account("acmeother");
    let sas = format!("sas_token = {:?}", account_sas(other.account, "rwdlac"));
    scene.write("other/root.hcl", &root_in(&other, KEY, &sas));
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.rename("old", "other/new");
    scene.ok("move --unit old --to other/new --auto-approve");
    assert_eq!(Vec::from_iter(other.everything().into_keys()), [key("new")]);
}

#[test]
#[ignore = "needs Terragrunt and Azurite"]
fn a_lease_that_someone_takes_after_the_engine_leaves_the_emptied_state_to_prune() {
    let (scene, container) = Scene::on_azure("");
    let scene = scene.with_engines();
    scene.units(&["keep"]);
    scene.deploy("app", &file("a", ""), "");
    scene.delete(&["app"]);
    let mut engine_has_let_go = false;
    scene.inject(move |request| {
        if request.is_from_engine() {
            engine_has_let_go = request.object.ends_with("#release");
        } else if std::mem::take(&mut engine_has_let_go) {
            container.lock(&key("app"), LOCK);
        }
        None
    });
    scene.fails("destroy --unit app --auto-approve", "tgorphan prune");
    assert_eq!(
        (scene.files(), scene.locks()),
        (vec![], vec![LOCK.to_string()])
    );
    assert_eq!(scene.findings("action"), ["app prune"]);
}
