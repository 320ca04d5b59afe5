//! Which live units may be waiting for a deleted unit's state.

use super::repo::*;

const NONE: [&str; 0] = [];

/// Returns a unit of a module that many use, and from which it differs in two inputs.
fn service(name: &str, port: usize) -> String {
    let common: String = (0..10).map(|n| format!(", option{n} = {n}")).collect();
    remote(
        "service",
        &format!(r#"name = "{name}", port = {port}{common}"#),
    )
}

/// Returns a repository with the services `svc-0` to `svc-29`.
fn many_services() -> Repo {
    let repo = Repo::new();
    for n in 0..30 {
        repo.add(&format!("svc-{n}"), &service(&format!("svc-{n}"), 8000 + n));
    }
    repo.commit();
    repo
}

#[test]
fn a_plain_deletion_has_no_heir_among_siblings_that_were_never_applied() {
    let repo = many_services();
    repo.add("before", &service("before", 1)).commit();
    repo.remove("svc-1").commit();
    repo.remove("svc-2")
        .add("beside", &service("beside", 2))
        .commit();
    repo.add("after", &service("after", 3))
        .add("dns", &remote("dns", "port = 8001"))
        .commit();
    assert_eq!(
        repo.heirs(&["svc-0", "before", "beside", "after", "dns"]),
        NONE
    );
}

#[test]
fn a_copy_is_an_heir_whenever_it_came_and_only_while_it_waits() {
    let repo = many_services();
    repo.add("early", &service("svc-1", 8001)).commit().wait(90);
    repo.add("recent", &service("svc-2", 8002)).commit();
    repo.remove("svc-1")
        .remove("svc-2")
        .remove("svc-3")
        .commit()
        .wait(90);
    repo.add("late", &service("svc-3", 8003)).commit();
    let expected = [
        "svc-1 early Resembles",
        "svc-2 recent Resembles",
        "svc-3 late Resembles",
    ];
    assert_eq!(repo.heirs(&["early", "recent", "late"]), expected);
    assert_eq!(repo.heirs(&[]), NONE);
}

#[test]
fn an_heir_outlasts_renames_on_both_sides_and_its_own_edits() {
    let repo = many_services();
    repo.rename("svc-1", "shop").commit();
    repo.add("copy", &service("svc-1", 8001))
        .commit()
        .remove("shop")
        .commit();
    repo.rename("copy", "store")
        .commit()
        .add("store", &service("other", 1))
        .commit();
    assert_eq!(
        repo.heirs(&["store"]),
        ["shop store Resembles", "svc-1 store Resembles"]
    );
}

#[test]
fn a_unit_that_is_rewritten_around_another_module_as_it_moves_is_an_heir() {
    let repo = Repo::new();
    repo.add("bucket", &remote("storage", "days = 1"))
        .commit()
        .remove("bucket");
    repo.add("bucket-logs", &remote("logging", "keep = 2"))
        .add("dns", &remote("dns", ""));
    assert_eq!(
        repo.heirs(&["bucket-logs", "dns"]),
        ["bucket bucket-logs Resembles"]
    );
}

#[test]
fn the_same_unit_in_another_environment_is_no_heir() {
    let repo = Repo::new();
    let text = remote("sql", r#"project = file("../project"), tier = "small""#);
    for environment in ["dev", "prod"] {
        repo.write(&format!("{environment}/project"), environment);
        repo.add(&format!("{environment}/db"), &text);
        repo.add_with_module(&format!("{environment}/logs"), &buckets(&["logs"]));
    }
    repo.commit().remove("dev").commit();
    assert_eq!(repo.heirs(&["prod/db"]), NONE);
}

#[test]
fn each_side_of_a_tie_is_followed_to_its_live_path() {
    let repo = Repo::new();
    let text = remote("address", r#"region = "eu""#);
    repo.add("gateway/ip", &text).commit().remove("gateway");
    repo.add("api/ip", &text)
        .add("web/ip", &text)
        .commit()
        .rename("web", "www");
    assert_eq!(
        repo.heirs(&[]),
        ["gateway/ip api/ip Tied", "gateway/ip www/ip Tied"]
    );
}

#[test]
fn a_unit_that_loses_a_match_to_its_twin_is_tied_to_the_twins_successor() {
    let repo = Repo::new();
    let text = remote("sql", r#"tier = "small""#);
    repo.add("env/dev/db", &text).add("live/db", &text).commit();
    repo.remove("live").rename("env/dev", "env/all");
    assert_eq!(repo.heirs(&[]), ["live/db env/all/db Tied"]);
}

#[test]
fn only_new_units_under_the_former_folder_are_heirs() {
    let repo = Repo::new();
    repo.add("shop", &remote("shop", ""))
        .add("shop/dns", &remote("dns", ""))
        .commit();
    repo.remove("shop/terragrunt.hcl")
        .add("shop/web", &remote("web", ""))
        .commit();
    assert_eq!(repo.heirs(&[]), ["shop shop/web Nested"]);
}

#[test]
fn the_larger_part_of_a_split_is_no_successor() {
    let repo = Repo::new();
    let zones = |names: &str| remote("dns", &format!("zones = [{names}]"));
    repo.add("dns", &zones(r#""a", "b", "c", "d""#))
        .commit()
        .remove("dns");
    repo.add("public", &zones(r#""a", "b", "c""#))
        .add("private", &zones(r#""d""#))
        .commit();
    assert_eq!(repo.heirs(&[]), ["dns private Tied", "dns public Tied"]);
}

#[test]
fn units_that_share_out_or_unite_inputs_have_gained_them() {
    let zones = |names: &str| remote("dns", &format!("zones = [{names}]"));
    let repo = many_services();
    repo.add("whole", &zones(r#""a", "b""#))
        .add("small", &zones(r#""c""#));
    repo.add("large", &zones(r#""d""#)).commit();
    repo.add("one", &zones(r#""a""#))
        .add("two", &zones(r#""b""#));
    repo.add("large", &zones(r#""c", "d""#)).commit();
    repo.remove("whole").remove("small").commit();
    let expected = [
        "small large GainedResources",
        "whole one GainedResources",
        "whole two GainedResources",
    ];
    assert_eq!(repo.heirs(&[]), expected);
}

#[test]
fn a_unit_that_gains_resource_blocks_or_a_call_is_an_heir() {
    let repo = Repo::new();
    repo.write("modules/dns/main.tf", &buckets(&["zones"]));
    repo.add("dns", &unit("../modules/dns", ""));
    repo.add_with_module("logs", &buckets(&["logs"]));
    repo.add_with_module("storage", &buckets(&["assets"]));
    repo.add_with_module("network", &buckets(&["flows"]))
        .commit();

    repo.add_with_module("storage", &buckets(&["assets", "logs"]))
        .commit();
    repo.remove("logs").remove("dns").commit();
    let call = "module \"dns\" {\n  source = \"../modules/dns\"\n}\n";
    repo.add_with_module("network", &(buckets(&["flows"]) + call));
    assert_eq!(
        repo.heirs(&[]),
        [
            "dns network GainedResources",
            "logs storage GainedResources"
        ]
    );
}

#[test]
fn a_unit_of_another_module_that_takes_up_the_resources_names_is_an_heir() {
    let repo = Repo::new();
    repo.add(
        "media",
        &remote("buckets", r#"names = ["clips", "stills"]"#),
    )
    .add_with_module("shop", &buckets(&["orders"]))
    .add_with_module("blog", &buckets(&["posts"]))
    .commit();
    repo.remove("media")
        .add_with_module("shop", &buckets(&["orders", "clips", "stills"]))
        .add_with_module("blog", &buckets(&["posts", "drafts"]))
        .commit();
    assert_eq!(repo.heirs(&[]), ["media shop GainedNames"]);
}

#[test]
fn a_live_unit_that_once_had_the_address_is_an_heir() {
    let repo = many_services();
    repo.rename("svc-1", "shop").commit();
    repo.add("svc-1", &remote("dns", "zone = 1")).commit();
    repo.remove("svc-1").commit();
    assert_eq!(repo.heirs(&["shop"]), ["svc-1 shop HadAddress"]);
}

#[test]
fn a_renamed_unit_has_its_runners_up_as_heirs() {
    let sql = |inputs: &str| remote("sql", inputs);
    let old = sql(r#"name = "orders", tier = "small""#);
    let cases = [
        ("prod/db", sql(r#"name = "orders", tier = "large""#), true),
        ("prod/db", sql(r#"name = "live", tier = "large""#), true),
        ("prod/main", sql(r#"name = "orders", tier = "large""#), true),
        (
            "prod/users",
            sql(r#"name = "users", tier = "small""#),
            false,
        ),
        ("prod/dns", remote("dns", ""), false),
    ];
    for (path, text, is_heir) in cases {
        let repo = Repo::new();
        repo.add("db", &old).commit();
        repo.rename("db", "dev/db").add(path, &text).commit();
        assert_eq!(repo.successors(), ["db dev/db"], "{text}");
        assert_eq!(
            repo.heirs(&[]) == [format!("db {path} Tied")],
            is_heir,
            "{text}"
        );

        repo.remove("dev").commit();
        assert_eq!(
            repo.heirs(&[]) == [format!("db {path} Tied")],
            is_heir,
            "{text}"
        );
    }
}

#[test]
fn a_unit_into_which_environments_are_folded_is_an_heir_whatever_its_state() {
    let by_stage = r#"remote_state {
      backend = "gcs"
      config  = { bucket = "state", prefix = "${get_env("STAGE", "dev")}/${path_relative_to_include()}" }
    }"#;
    for (path, module, is_heir) in [
        ("db", "sql", true),
        ("db", "dns", false),
        ("x", "sql", false),
    ] {
        let repo = Repo::new();
        repo.add(
            "prod/db",
            &remote("sql", r#"name = "orders", tier = "large""#),
        )
        .commit();
        repo.remove("prod").write("root.hcl", by_stage);
        repo.add(path, &remote(module, r#"name = "all", size = 1"#))
            .commit();
        assert_eq!(
            repo.heirs(&[]) == ["prod/db db Folded"],
            is_heir,
            "{path} {module}"
        );
    }
}

#[test]
fn a_copy_at_an_address_that_another_unit_had_is_an_heir_though_a_state_is_there() {
    for (path, expected) in [("dns", &["svc-1 dns Displacing"][..]), ("shop", &[])] {
        let repo = many_services();
        repo.add("dns", &remote("dns", "zone = 1")).commit();
        repo.remove("dns").remove("svc-1").commit();
        repo.add(path, &service("svc-1", 8001)).commit();
        let mut heirs = repo.heirs(&[]);
        heirs.retain(|line| line.starts_with("svc-1 "));
        assert_eq!(heirs, expected);
    }
}

#[test]
fn a_unit_that_imports_or_lists_a_deleted_units_name_is_an_heir() {
    let import = |name: &str| format!("import {{\n to = a.b\n id = \"projects/p/b/{name}\"\n}}\n");
    let generated = format!(
        "generate \"i\" {{\n contents = <<E\n{}E\n}}\n",
        import("logs")
    );
    let store = remote("buckets", r#"name = "all""#);
    let cases = [
        ("imports.tf", import("logs"), true),
        ("imports.tf", import("logs-old"), false),
        ("terragrunt.hcl", format!("{store}{generated}"), true),
        ("buckets.yaml", "- backups\n- logs\n".into(), true),
        ("buckets.yaml", "- name: \"logs\"\n".into(), true),
        ("buckets.yaml", "- backups\n- drafts\n".into(), false),
    ];
    for (file, text, is_heir) in cases {
        let repo = Repo::new();
        repo.add("old", &remote("buckets", r#"names = ["logs"]"#));
        repo.add("store", &store).commit();
        repo.remove("old")
            .write(&format!("store/{file}"), &text)
            .commit();
        assert_eq!(
            repo.heirs(&[]) == ["old store GainedNames"],
            is_heir,
            "{text}"
        );
    }
}

#[test]
fn a_later_unit_with_other_names_is_an_heir_only_if_it_shares_much_else() {
    let (little, much) = (r#"place = "EU""#, r#"place = "EU", days = 900, key = "k1""#);
    let cases = [
        (
            r#"name = "acme-logs""#,
            r#"name = "acme-bills""#,
            little,
            false,
        ),
        (
            r#"names = ["a", "b"]"#,
            r#"names = ["c", "d"]"#,
            little,
            false,
        ),
        (
            r#"names = ["a", "b"]"#,
            r#"names = ["a", "d"]"#,
            little,
            true,
        ),
        (
            r#"name = "acme-logs""#,
            r#"name = "acme-bills""#,
            much,
            true,
        ),
    ];
    for (old, new, shared, is_heir) in cases {
        let repo = Repo::new();
        repo.add("logs", &remote("buckets", &format!("{old}, {shared}")))
            .commit();
        repo.remove("logs").commit();
        repo.add("bills", &remote("buckets", &format!("{new}, {shared}")))
            .wait(300);
        assert_eq!(
            !repo.heirs(&["bills"]).is_empty(),
            is_heir,
            "{new}, {shared}"
        );
    }
}

#[test]
fn a_new_namesake_in_another_cloud_project_is_no_heir() {
    for (project, is_heir) in [("acme-dev", true), ("acme-prod", false)] {
        let repo = Repo::new();
        let text = remote("sql", r#"name = "orders", project = file("../project")"#);
        repo.write("dev/project", "acme-dev")
            .add("dev/db", &text)
            .commit();
        repo.remove("dev").commit();
        repo.write("next/project", project)
            .add("next/db", &text)
            .commit();
        assert_eq!(
            repo.heirs(&["next/db"]) == ["dev/db next/db Resembles"],
            is_heir,
            "{project}"
        );
    }
}

#[test]
fn a_sibling_that_replaces_a_unit_is_an_heir_though_most_settings_have_new_keys() {
    let release = |chart: &str, version: usize, prefix: &str| {
        let values = (0..6).map(|n| format!(r#""{prefix}.key{n}" = "{chart}{n}""#));
        let values = values.collect::<Vec<_>>().join(", ");
        let inputs = format!(r#"chart = "{chart}", version = {version}, set = {{ {values} }}"#);
        remote("helm", &inputs)
    };
    for (chart, is_heir) in [("stores", true), ("metrics", false)] {
        let repo = Repo::new();
        for n in 0..10 {
            repo.add(&format!("app-{n}"), &release(&format!("app{n}"), 9, "app"));
        }
        repo.add("secrets/vaults", &release("stores", 1, "store"))
            .commit();
        repo.remove("secrets/vaults");
        repo.add("secrets/backends", &release(chart, 2, "stores[0]"))
            .commit();
        let heirs = repo.heirs(&["secrets/backends"]);
        assert_eq!(!heirs.is_empty(), is_heir, "{chart}");
    }
}

#[test]
fn a_new_unit_in_a_folder_above_is_an_heir() {
    for (path, expected) in [("shop", &["shop/db shop Nested"][..]), ("sho", &[])] {
        let repo = Repo::new();
        repo.add("shop/db", &remote("sql", r#"name = "orders""#))
            .commit();
        repo.remove("shop")
            .add(path, &remote("service", "size = 1"))
            .commit();
        assert_eq!(repo.heirs(&[]), expected);
    }
}
