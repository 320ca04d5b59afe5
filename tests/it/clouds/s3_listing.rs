//! What a scan of S3 asks for, and what it makes of a listing that is refused in part.

use super::{add_one_orphan, requests};
use crate::support::buckets::TestBucket;
use crate::support::clouds::{Cloud, KEY, root_in};
use crate::support::gcs::{Effect, respond};
use crate::support::*;
use hyper::http::response::Builder;

/// Has the server put two names on each page.
fn use_short_pages(scene: &Scene) {
    scene.front().stand_in(|request| {
        if request.param("list-type") == "2" {
            request.head.uri = format!("{}&max-keys=2", request.head.uri).parse().unwrap();
        }
        None
    });
}

#[test]
#[ignore = "needs moto"]
fn a_scan_costs_the_pages_and_two_requests_for_each_orphan_and_jumps_over_access_logs() {
    let scene = Scene::on(Cloud::S3);
    add_one_orphan(&scene);
    for number in 0..12 {
        scene.put(&format!("TFStateLogs/{number}"), "a line of a log");
    }
    scene.put("live/gone/code.zip", "PK");
    use_short_pages(&scene);

    assert_eq!(scene.findings("status"), ["gone deleted"]);
    let (read, row) = (
        format!("read {}", key("gone")),
        format!("stat row:{}", key("gone")),
    );
    assert_eq!(requests(&scene), ["list ", "list ", "list ", &read, &row]);
}

#[test]
#[ignore = "needs moto"]
fn workspaces_under_another_prefix_are_found_selected_and_moved() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    let root = root_in(
        bucket.as_ref(),
        "live/${path_relative_to_include()}",
        r#"workspace_key_prefix = "ws/all""#,
    );
    scene.write("root.hcl", &root);
    scene.units(&["old"]);
    scene.rename("old", "größe +&");
    for name in ["live/old", "ws/all/blue/live/old", "ws/all/red/live/stray"] {
        scene.put(name, &state(&[name]));
    }
    let expected = [
        "old renamed default",
        "ws/all/blue/live/old renamed blue",
        "ws/all/red/live/stray unclaimed red",
    ];
    assert_eq!(scene.findings("status workspace"), expected);

    scene.ok(&format!(
        "move --unit {} --auto-approve",
        scene.url("ws/all/blue/live/old")
    ));
    assert_eq!(
        scene.names(),
        [
            "live/old",
            "ws/all/blue/live/größe +&",
            "ws/all/red/live/stray"
        ]
    );
    assert_eq!(scene.findings("").len(), 2);
}

#[test]
#[ignore = "needs moto"]
fn credentials_for_the_namespace_alone_give_a_scan_that_says_what_it_lacks() {
    let scene = Scene::on(Cloud::S3);
    add_one_orphan(&scene);
    scene.put(&format!("env:/blue/{}", key("gone")), &state(&["blue"]));
    let allow = |prefixes: &'static [&str]| {
        scene.inject(move |request| {
            let is_allowed = prefixes.iter().any(|it| request.object.starts_with(it));
            (request.op == "list" && !is_allowed).then_some(Effect::Refuse(403))
        });
    };
    allow(&["live/", "env:/"]);
    assert_eq!(
        scene.findings("workspace"),
        ["env:/blue/live/gone blue", "gone default"]
    );

    allow(&["live/"]);
    assert_eq!(scene.incomplete_findings("workspace"), ["gone default"]);
    scene.refused(&["unread-states"], "destroy --unit gone --auto-approve");
    scene.write(
        ".tgorphan.hcl",
        &format!("ignore_states = [{:?}]", scene.url("env:/**")),
    );
    assert_eq!(scene.findings("workspace"), ["gone default"]);
}

#[test]
#[ignore = "needs moto"]
fn a_missing_object_that_is_answered_as_forbidden_is_looked_up_in_a_listing() {
    let scene = Scene::on(Cloud::S3);
    scene.units(&["old"]);
    scene.deployed(&["old"]);
    scene.rename("old", "new");
    let bucket = scene.bucket.clone().unwrap();
    scene.inject(move |request| {
        let is_on_object = request.op == "stat" && !request.object.starts_with("row:");
        (is_on_object && !bucket.everything().contains_key(&request.object))
            .then_some(Effect::Refuse(403))
    });
    scene.ok("move --unit old --auto-approve");
    assert_eq!(scene.names(), [key("new")]);
}

#[test]
#[ignore = "needs moto"]
fn a_bucket_in_another_region_is_followed_there() {
    let scene = Scene::on(Cloud::S3);
    add_one_orphan(&scene);
    scene.front().stand_in(|request| {
        let is_elsewhere = request.header("authorization").contains("/us-east-1/s3/");
        let head = Builder::new()
            .status(301)
            .header("x-amz-bucket-region", "eu-west-1");
        is_elsewhere.then(|| respond(head, "<Error><Code>PermanentRedirect</Code></Error>"))
    });
    assert_eq!(scene.findings("content"), ["gone resources"]);
}

#[test]
#[ignore = "needs moto"]
fn a_reply_that_is_no_whole_listing_is_an_error() {
    let scene = Scene::on(Cloud::S3);
    add_one_orphan(&scene);
    for body in [
        "",
        "<html><body>Sign in to the proxy</body></html>",
        "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
    ] {
        scene
            .front()
            .stand_in(move |_| Some(respond(Builder::new(), body)));
        scene.fails("check", "cannot list");
    }
}

#[test]
#[ignore = "needs moto"]
fn one_name_on_two_servers_is_an_error() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    let elsewhere = format!("endpoints = {{ s3 = {:?} }}", bucket.server());
    scene.write(
        "local/terragrunt.hcl",
        &root_in(bucket.as_ref(), "local.tfstate", &elsewhere),
    );
    add_one_orphan(&scene);
    scene.fails("check", "units have a bucket of this name at");
}

#[test]
#[ignore = "needs moto"]
fn a_new_workspace_prefix_leaves_the_named_workspaces_to_be_moved() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    scene.units(&["app"]);
    let blue = format!("env:/blue/{}", key("app"));
    scene.put(&key("app"), &state(&["default"]));
    scene.put(&blue, &state(&["blue"]));
    let root = root_in(bucket.as_ref(), KEY, r#"workspace_key_prefix = "ws""#);
    scene.write("root.hcl", &root);
    scene.commit();

    assert_eq!(scene.findings("action"), ["env:/blue/live/app move"]);
    scene.ok("move --orphans --auto-approve");
    assert_eq!(scene.names(), [key("app"), blue.replace("env:", "ws")]);
}

#[test]
#[ignore = "needs moto"]
fn units_with_one_key_and_a_workspace_prefix_each_collide_only_in_the_default_workspace() {
    let (scene, bucket) = Scene::on_s3(|_| String::new());
    let prefix = "workspace_key_prefix = path_relative_to_include()";
    scene.write("root.hcl", &root_in(bucket.as_ref(), "one.tfstate", prefix));
    scene.units(&["a", "b"]);
    scene.put("a/prod/one.tfstate", &state(&["a"]));
    let collisions = || column(&scene.json("plan")["collisions"], "address");
    assert!(collisions().is_empty());
    scene.put("one.tfstate", &state(&["both"]));
    assert_eq!(collisions(), [scene.url("one.tfstate")]);
}
