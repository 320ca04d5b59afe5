//! Profiles, roles and accounts, against moto's STS.

use super::add_one_orphan;
use crate::support::buckets::{KEYS, S3Bucket, S3Server, TestBucket};
use crate::support::clouds::{KEY, root_in};
use crate::support::gcs::{Effect, json_reply};
use crate::support::*;
use serde_json::json;
use sha1::{Digest, Sha1};

/// The account of whoever has not assumed a role, on moto.
const ACCOUNT: &str = "123456789012";

fn role(name: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:role/{name}")
}

/// Has one orphan. `more` is further lines of the backend's `config`.
fn scene(more: &str) -> Scene {
    let (scene, _) = Scene::on_s3(|_| more.into());
    add_one_orphan(&scene);
    scene
}

fn without_keys(mut scene: Scene) -> Scene {
    scene
        .env
        .retain(|name, _| !KEYS.iter().any(|(key, _)| key == name));
    scene
}

/// Scans, and returns the ID of the key that the listing was signed with.
#[track_caller]
fn key_that_lists(scene: &Scene) -> String {
    assert_eq!(scene.findings("status"), ["gone deleted"]);
    let listing = scene
        .requests()
        .into_iter()
        .find(|it| it.op == "list")
        .unwrap();
    let (_, credential) = listing.authorization.split_once("Credential=").unwrap();
    credential.split('/').next().unwrap().into()
}

fn forms_sent_to_sts(scene: &Scene) -> Vec<String> {
    let requests = scene.requests().into_iter().filter(|it| it.op == "sts");
    let decoded = |form: &str| {
        percent_encoding::percent_decode_str(form)
            .decode_utf8_lossy()
            .into()
    };
    requests.map(|request| decoded(&request.object)).collect()
}

#[test]
#[ignore = "needs moto"]
fn the_backends_profile_beats_keys_in_the_environment_which_beat_the_users_profile() {
    let profiles = "[ops]\naws_access_key_id = of-profile\naws_secret_access_key = x\n";
    let named = scene(r#"profile = "ops""#);
    named.write("../home/.aws/credentials", profiles);
    assert_eq!(key_that_lists(&named), "of-profile");

    let mut unnamed = scene("");
    unnamed.write("../home/.aws/credentials", profiles);
    unnamed.set("AWS_PROFILE", "ops");
    assert_eq!(key_that_lists(&unnamed), KEYS[0].1);
    unnamed.heal();
    assert_eq!(key_that_lists(&without_keys(unnamed)), "of-profile");
}

#[test]
#[ignore = "needs moto"]
fn a_profile_that_is_not_there_is_named() {
    scene(r#"profile = "ops""#)
        .fails("plan", "no usable AWS credentials")
        .says("ops");
}

#[cfg(unix)]
#[test]
#[ignore = "needs moto"]
fn the_users_credential_program_runs_and_the_trees_does_not() {
    let keys = r#"{"Version": 1, "AccessKeyId": "of-program", "SecretAccessKey": "x"}"#;
    let config = format!("[default]\ncredential_process = touch ran && echo '{keys}'\n");
    let in_tree = without_keys(scene(
        r#"shared_config_files = ["${get_repo_root()}/config"]"#,
    ));
    in_tree.write("config", &config);
    in_tree.fails("plan", "names a file outside ~/.aws");
    assert!(!in_tree.repo.join("ran").exists());

    let own = without_keys(scene(""));
    own.write("../home/.aws/config", &config);
    assert_eq!(key_that_lists(&own), "of-program");
}

#[test]
#[ignore = "needs moto"]
fn a_login_through_sso_is_used() {
    let scene = without_keys(scene(r#"profile = "ops""#));
    let config = "[profile ops]\nsso_session = acme\nsso_account_id = 1\nsso_role_name = ops\n\
                  [sso-session acme]\nsso_region = us-east-1\nsso_start_url = https://sso.invalid\n";
    scene.write("../home/.aws/config", config);
    let login = json!({"accessToken": "t", "expiresAt": "2099-01-01T00:00:00Z"});
    let cache = format!(
        "../home/.aws/sso/cache/{}.json",
        hex::encode(Sha1::digest("acme"))
    );
    scene.write(&cache, &login.to_string());
    scene.front().stand_in(|request| {
        let keys = json!({"accessKeyId": "of-sso", "secretAccessKey": "x", "sessionToken": "x", "expiration": 4e12 as i64});
        let is_for_keys = request.head.uri.path() == "/federation/credentials";
        is_for_keys.then(|| json_reply(200, json!({"roleCredentials": keys})))
    });
    assert_eq!(key_that_lists(&scene), "of-sso");
}

#[test]
#[ignore = "needs moto"]
fn the_backends_role_is_assumed_with_the_keys_of_terragrunts() {
    let own = format!(
        r#"assume_role = {{ role_arn = {:?}, external_id = "e", duration = "20m", tags = {{ a = "b" }} }}"#,
        role("state")
    );
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    let root = root_in(bucket.as_ref(), KEY, &own) + &format!("iam_role = {:?}\n", role("deploy"));
    scene.write("root.hcl", &root);
    add_one_orphan(&scene);

    assert_ne!(key_that_lists(&scene), KEYS[0].1);
    let [first, second] = &forms_sent_to_sts(&scene)[..] else {
        panic!("{:?}", scene.requests());
    };
    assert!(first.contains(&role("deploy")), "{first}");
    for part in [
        &role("state"),
        "ExternalId=e",
        "DurationSeconds=1200",
        "Tags.member.1.Key=a",
    ] {
        assert!(second.contains(part), "{second}");
    }
    assert!(!scene.requests()[1].authorization.contains(KEYS[0].1));
}

#[test]
#[ignore = "needs moto"]
fn a_role_that_is_refused_is_an_error_and_nothing_is_read_without_it() {
    let scene = scene(&format!("role_arn = {:?}", role("state")));
    scene.inject(|request| (request.op == "sts").then_some(Effect::Refuse(403)));
    scene
        .fails("plan", "a role cannot be assumed")
        .says(&role("state"));
    assert!(scene.requests().iter().all(|request| request.op == "sts"));
}

#[test]
#[ignore = "needs moto"]
fn a_web_identity_needs_no_other_credentials() {
    let in_backend = format!(
        r#"assume_role_with_web_identity = {{ role_arn = {:?}, web_identity_token_file = "~/token" }}"#,
        role("ci")
    );
    let mut by_variables = without_keys(scene(""));
    let file = format!("{}/token", by_variables.env["HOME"]);
    by_variables.set("AWS_WEB_IDENTITY_TOKEN_FILE", &file);
    by_variables.set("AWS_ROLE_ARN", &role("ci"));
    for scene in [without_keys(scene(&in_backend)), by_variables] {
        scene.write("../home/token", "from-the-runner");
        key_that_lists(&scene);
        let forms = forms_sent_to_sts(&scene);
        assert!(
            forms[0].contains("WebIdentityToken=from-the-runner"),
            "{forms:?}"
        );
    }
}

#[test]
#[ignore = "needs moto"]
fn an_account_that_the_backend_does_not_allow_reads_nothing() {
    key_that_lists(&scene(&format!("allowed_account_ids = [{ACCOUNT:?}]")));
    for setting in [
        r#"allowed_account_ids = ["1"]"#,
        &format!("forbidden_account_ids = [{ACCOUNT:?}]"),
    ] {
        let scene = scene(setting);
        scene.fails("plan", "does not allow the account");
        assert!(scene.requests().iter().all(|request| request.op == "sts"));
    }
}

#[test]
#[ignore = "needs moto"]
fn an_endpoint_that_only_the_tree_names_is_sent_nothing_until_it_is_trusted() {
    let mut scene = scene("endpoints = { s3 = \"http://minio.invalid\" }\nuse_path_style = true");
    let proxy = format!("http://{}", scene.front().address);
    scene.set("HTTP_PROXY", &proxy);
    // moto would take the first part of another host's name for a bucket's.
    scene
        .front()
        .stand_in(|request| request.head.headers.remove("host").and(None));
    scene.fails("plan", "TGORPHAN_TRUSTED_HOSTS=minio.invalid");
    assert!(scene.requests().is_empty());
    scene.set("TGORPHAN_TRUSTED_HOSTS", "minio.invalid");
    key_that_lists(&scene);
}

/// Has the orphan `gone` in a bucket that is named after the caller's account.
fn scene_named_after_account() -> (Scene, S3Bucket) {
    let scene = Scene::new();
    let bucket = S3Bucket::ending_in(S3Server::Moto, ACCOUNT);
    let root = root_in(&bucket, KEY, "").replace(ACCOUNT, "${get_aws_account_id()}");
    scene.write("root.hcl", &root);
    scene.units(&["keep", "gone"]);
    scene.delete(&["gone"]);
    for unit in ["keep", "gone"] {
        bucket.put(&key(unit), &state(&[unit]));
    }
    (scene, bucket)
}

#[test]
#[ignore = "needs moto"]
fn the_account_is_asked_for_once_and_only_to_read_a_bucket() {
    let (mut scene, bucket) = scene_named_after_account();
    let front = scene.reach(&bucket);
    scene.run("units").says("aws_account_id");
    assert!(front.requests().is_empty());

    let report = scene.json("plan");
    assert_eq!(
        column(&report["findings"], "address"),
        [bucket.url(&key("gone"))]
    );
    assert_eq!(
        front.requests().iter().filter(|it| it.op == "sts").count(),
        1
    );
    scene
        .ok("preflight --working-dir keep")
        .says("has its state");
}

#[test]
#[ignore = "needs moto"]
fn without_an_answer_the_scan_is_incomplete_unless_a_block_gives_the_account() {
    let (mut scene, bucket) = scene_named_after_account();
    let front = scene.reach(&bucket);
    front.inject(|request| (request.op == "sts").then_some(Effect::Refuse(403)));
    let report = scene.run("check --format json").exits(1).json();
    assert!(
        report["notes"].to_string().contains("cannot ask AWS"),
        "{report:#}"
    );

    let block = format!("environment \"prod\" {{\n aws_account_id = {ACCOUNT:?}\n}}\n");
    scene.write(".tgorphan.hcl", &block);
    let report = scene.run("check --format json").exits(2).json();
    assert_eq!(column(&report["findings"], "status"), ["deleted"]);
}

#[test]
#[ignore = "needs moto"]
fn the_account_is_asked_for_where_only_history_needs_it() {
    let (mut scene, bucket) = scene_named_after_account();
    scene.write("root.hcl", &root_in(&bucket, KEY, ""));
    scene.commit();
    let _front = scene.reach(&bucket);
    assert_eq!(
        column(&scene.json("plan")["findings"], "status"),
        ["deleted"]
    );
}

#[test]
#[ignore = "needs moto"]
fn a_block_is_not_done_while_the_account_of_its_bucket_is_unknown() {
    let (mut scene, bucket) = scene_named_after_account();
    scene.write(
        ".tgorphan.hcl",
        "removed {\n from = \"gone\"\n destroy = false\n}\n",
    );
    scene.commit();
    let front = scene.reach(&bucket);
    scene.ok("declare --tidy");
    front.inject(|request| (request.op == "sts").then_some(Effect::Refuse(403)));
    scene.ok("declare --tidy").says("cannot ask AWS");
    assert_eq!(scene.git("status --porcelain"), "");
}

#[test]
#[ignore = "needs moto"]
fn an_orphan_of_another_account_is_not_destroyed_from_this_one() {
    let mut scene = Scene::new();
    let theirs = "222222222222";
    let bucket = S3Bucket::ending_in(S3Server::Moto, theirs);
    let root = root_in(&bucket, KEY, "").replace(theirs, "${get_aws_account_id()}");
    scene.write("root.hcl", &root);
    let block = format!("environment \"prod\" {{\n aws_account_id = {theirs:?}\n}}\n");
    let ignored = format!("ignore_states = [\"s3://*{ACCOUNT}/**\"]\n");
    scene.write(".tgorphan.hcl", &(ignored + &block));
    scene.units(&["keep", "gone"]);
    scene.delete(&["gone"]);
    bucket.put(&key("gone"), &state(&["gone"]));
    let _front = scene.reach(&bucket);
    scene
        .refused(
            &["plan-mismatch"],
            "destroy --unit gone --from state --dry-run",
        )
        .says("you are signed in to");
}
