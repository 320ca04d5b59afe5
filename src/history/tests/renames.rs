//! Which units are certainly one unit.

use super::repo::*;

const DB: &str = r#"name = "orders", tier = "small", disk = 20"#;

/// Whether one commit that replaces a unit at `old` with one at `new` is a rename.
fn is_rename((old, old_text): (&str, &str), (new, new_text): (&str, &str)) -> bool {
    let repo = Repo::new();
    repo.add(old, old_text)
        .commit()
        .remove(old)
        .add(new, new_text);
    repo.successors() == [format!("{old} {new}")]
}

#[test]
fn a_unit_is_followed_when_its_source_changes_with_it() {
    let old = unit("git::https://example.com/all.git//sql?ref=v1", DB);
    let cases = [
        ("git::https://example.com/all.git//sql?ref=v2", true),
        ("git::https://example.com/all.git//data/sql?ref=v2", true),
        ("git::https://example.com/terraform-google-sql.git", true),
        ("tfr:///acme/sql/google?version=3.0.0", true),
        ("git::https://example.com/all.git//cloud-sql?ref=v2", true),
        ("git::https://example.com/all.git//redis?ref=v1", false),
    ];
    for (source, expected) in cases {
        assert_eq!(
            is_rename(("db", &old), ("store", &unit(source, DB))),
            expected,
            "{source}"
        );
    }
}

#[test]
fn two_units_of_one_module_are_one_only_if_their_inputs_say_so() {
    let common = r#"cluster = "main", zone = "b", disk = 100, image = "cos", upgrade = true"#;
    let pool = |inputs: &str| remote("pool", &format!("{common}, {inputs}"));
    let old = pool(r#"name = "gpu", machine = "a2""#);
    let cases = [
        (r#"name = "gpu", machine = "a2", labels = ["new"]"#, true),
        (r#"name = "gpu", machine = "a3""#, true),
        (r#"name = "spot", machine = "a2""#, true),
        (r#"name = "spot", machine = "e2""#, false),
        (r#"name = "spot", preemptible = true"#, false),
        (r#"name = "batch", machine = "a2""#, false),
    ];
    for (inputs, expected) in cases {
        assert_eq!(
            is_rename(("gpu-pool", &old), ("spot-pool", &pool(inputs))),
            expected,
            "{inputs}"
        );
    }
}

#[test]
fn boilerplate_is_no_rename() {
    assert!(!is_rename(("db", INCLUDE), ("cache", INCLUDE)));

    let repo = Repo::new();
    let by_path = unit("tfr:///acme/${basename(get_terragrunt_dir())}/google", "");
    repo.add("db", &by_path).commit().rename("db", "cache");
    assert_eq!(repo.successors(), ["db -"]);
}

#[test]
fn a_unit_is_followed_with_its_local_module_and_out_of_it() {
    let repo = Repo::new();
    repo.write("modules/logs/main.tf", &buckets(&["logs"]));
    repo.add("logs", &unit("../modules/logs", "days = 7"));
    repo.add_with_module("base", &buckets(&["base"])).commit();

    repo.rename("modules/logs", "infra/modules/audit")
        .remove("logs");
    repo.add(
        "infra/audit",
        &unit("${get_repo_root()}/infra/modules//audit", "days = 7"),
    );
    repo.remove("base/terragrunt.hcl")
        .add("prod/core", &unit("../../base", ""));
    assert_eq!(repo.successors(), ["base prod/core", "logs infra/audit"]);
}

#[test]
fn a_unit_is_followed_into_a_stack_and_out_of_it() {
    let repo = Repo::new();
    repo.add("prod/db", &remote("sql", DB))
        .commit()
        .remove("prod/db");
    let inputs = "name = values.name, tier = values.tier, disk = 20";
    repo.add("catalog/sql", &remote("sql", inputs));
    let stack = r#"unit "db" {
      source = "../catalog/sql"
      path   = "db"
      values = { name = "orders", tier = "small" }
    }"#;
    repo.write("prod/terragrunt.stack.hcl", stack).commit();
    assert_eq!(repo.successors(), ["prod/db prod/.terragrunt-stack/db"]);

    repo.remove("prod")
        .add("data/db", &remote("sql", DB))
        .commit();
    assert_eq!(
        repo.successors(),
        ["prod/.terragrunt-stack/db data/db", "prod/db data/db"]
    );
}

#[test]
fn a_unit_is_followed_when_its_text_moves_to_a_shared_file() {
    let included =
        format!("{INCLUDE}include \"sql\" {{\n  path = \"${{get_repo_root()}}/sql.hcl\"\n}}\n");
    let decoded = remote("sql", "").replace("{  }", r#"yamldecode(file("../sql.yaml"))"#);
    for text in [included, decoded] {
        let repo = Repo::new();
        repo.add("db", &remote("sql", DB)).commit().remove("db");
        repo.write("sql.hcl", &remote("sql", DB).replace(INCLUDE, ""));
        repo.write("sql.yaml", "name: orders\ntier: small\ndisk: 20\n");
        repo.add("store", &text);
        assert_eq!(repo.successors(), ["db store"], "{text}");
    }
}

#[test]
fn a_rewritten_unit_goes_where_its_neighbours_go() {
    let repo = Repo::new();
    repo.add("team/db", &remote("sql", DB));
    repo.add("team/vpc", &remote("vpc", r#"name = "a", mtu = 1460"#))
        .commit();
    repo.rename("team", "platform");
    repo.add(
        "platform/vpc",
        &remote("vpc", r#"name = "b", routing = "global""#),
    );
    assert_eq!(
        repo.successors(),
        ["team/db platform/db", "team/vpc platform/vpc"]
    );
}

fn two_databases() -> Repo {
    let repo = Repo::new();
    repo.add("db", &remote("sql", r#"version = 12, tier = "small""#));
    repo.add("db-next", &remote("sql", r#"version = 16, tier = "small""#));
    repo.commit();
    repo
}

#[test]
fn folders_that_shift_are_paired_by_content_however_that_is_merged() {
    for merge in [
        "merge -q --ff side",
        "merge -q --no-ff -m merge side",
        "merge -q --squash side",
    ] {
        let repo = two_databases();
        repo.git("switch -q -c side")
            .rename("db", "db-old")
            .rename("db-next", "db")
            .commit();
        repo.git("switch -q main").git(merge).commit();
        assert_eq!(repo.successors(), ["db db-old", "db-next db"], "{merge}");
        assert_eq!(
            repo.formers(|it| it.displaced.clone()),
            ["db -", "db-next db"],
            "{merge}"
        );
    }
}

#[test]
fn folders_that_swap_succeed_each_other() {
    let repo = two_databases();
    repo.git("switch -q -c side");
    repo.rename("db", "x")
        .rename("db-next", "db")
        .rename("x", "db-next")
        .commit();
    repo.git("switch -q main")
        .git("merge -q --no-ff -m merge side");
    assert_eq!(repo.successors(), ["db db-next", "db-next db"]);
    assert_eq!(
        repo.formers(|it| it.displaced.clone()),
        ["db db-next", "db-next db"]
    );
}

#[test]
fn a_unit_that_takes_a_retired_units_name_displaces_it() {
    for is_one_commit in [false, true] {
        let repo = two_databases();
        repo.remove("db");
        if !is_one_commit {
            repo.commit();
        }
        repo.rename("db-next", "db").commit();
        assert_eq!(repo.successors(), ["db -", "db-next db"]);
        assert_eq!(
            repo.formers(|it| it.displaced.clone()),
            ["db -", "db-next db"]
        );
    }
}

#[test]
fn a_copy_of_a_unit_that_is_edited_in_the_same_commit_does_not_succeed_it() {
    let repo = Repo::new();
    repo.add("old", &remote("sql", DB))
        .commit()
        .rename("old", "db")
        .commit();
    repo.add("copy", &remote("sql", DB));
    repo.add("db", &remote("sql", &DB.replace("20", "50")))
        .commit();
    assert_eq!(repo.successors(), ["old db"]);
}

#[test]
fn a_chain_outlasts_a_reverted_deletion_but_not_a_stranger_at_its_end() {
    let repo = Repo::new();
    repo.add("old", &remote("sql", DB))
        .commit()
        .rename("old", "db")
        .commit();
    repo.remove("db").commit().git("revert --no-edit HEAD");
    assert_eq!(repo.successors(), ["old db"]);

    repo.remove("db")
        .commit()
        .add("db", &remote("dns", ""))
        .commit();
    assert_eq!(repo.successors(), ["db -", "old -"]);
}

#[test]
fn a_merged_branch_shows_the_rename_that_its_merge_blurs() {
    let repo = Repo::new();
    repo.add("first", &remote("sql", DB))
        .commit()
        .rename("first", "second")
        .commit();
    repo.git("switch -q -c side")
        .rename("second", "third")
        .commit();
    repo.add("third", &remote("postgres", "size = 1")).commit();
    repo.git("switch -q main")
        .commit()
        .git("merge -q --no-ff -m merge side");
    assert_eq!(repo.successors(), ["first third", "second third"]);
}

#[test]
fn many_identical_units_are_told_apart_by_their_paths() {
    let repo = Repo::new();
    let names: Vec<String> = (100..200).map(|n| format!("team{n}/db")).collect();
    for name in &names {
        repo.add(&format!("old/{name}"), &remote("sql", ""));
    }
    repo.commit().rename("old", "new");
    let expected: Vec<String> = names
        .iter()
        .map(|it| format!("old/{it} new/{it}"))
        .collect();
    assert_eq!(repo.successors(), expected);
}

#[test]
fn a_plain_root_is_followed_like_a_unit() {
    let root = |prefix: &str| {
        let backend =
            format!("backend \"gcs\" {{\n bucket = \"state\"\n prefix = \"{prefix}\"\n}}");
        format!("terraform {{\n{backend}\n}}\n{}", buckets(&["logs"]))
    };
    let repo = Repo::new();
    repo.write("old/main.tf", &root("old"))
        .commit()
        .remove("old");
    repo.write("new/main.tf", &root("new")).commit();
    assert_eq!(repo.successors(), ["old new"]);

    repo.write(
        "copy/main.tf",
        &root("copy").replace("\"logs\" {", "\"all\" {"),
    )
    .commit();
    repo.remove("new").commit();
    assert_eq!(
        repo.heirs(&[]),
        ["new copy GainedResources", "old copy GainedResources"]
    );
}

#[test]
fn a_unit_with_a_new_name_is_only_an_heir_unless_its_folder_explains_the_name() {
    let cases = [
        (("blue", "blue"), ("green", "green"), true),
        (("dev/db", "acme-dev"), ("test/db", "acme-test"), true),
        (("logs", "acme-logs"), ("bills", "acme-bills"), false),
        (
            ("search", "search"),
            ("platform/shipping", "shipping"),
            false,
        ),
    ];
    let text = |name: &str| remote("service", &format!(r#"name = "{name}", place = "EU""#));
    for ((old, old_name), (new, new_name), is_certain) in cases {
        let repo = Repo::new();
        repo.add(old, &text(old_name)).commit();
        repo.remove(old).add(new, &text(new_name)).commit();
        assert_eq!(
            repo.successors() == [format!("{old} {new}")],
            is_certain,
            "{new}"
        );
        assert_eq!(
            repo.heirs(&[]) == [format!("{old} {new} Tied")],
            !is_certain,
            "{new}"
        );
    }
}

#[test]
fn a_unit_that_moves_under_ignore_units_is_retired() {
    let cases: [(&[&str], &[&str]); 3] = [
        (&["db", "archive/db"], &["db -"]),
        (&["db", "archive/db", "sql"], &["archive/db sql", "db sql"]),
        (&["archive/db", "archive/sql"], &["archive/db archive/sql"]),
    ];
    for (paths, expected) in cases {
        let repo = Repo::new();
        repo.write(".tgorphan.hcl", r#"ignore_units = ["archive/**"]"#);
        repo.add(paths[0], &remote("sql", DB)).commit();
        for step in paths.windows(2) {
            repo.rename(step[0], step[1]).commit();
        }
        assert_eq!(repo.successors(), expected);
    }
}

#[test]
fn folders_at_two_depths_swap_though_their_relative_paths_change() {
    let repo = Repo::new();
    let text = |module: &str, up: &str| remote(module, &format!(r#"key = "{up}keys/{module}""#));
    repo.add("a", &text("sql", "../"))
        .add("data/b", &text("dns", "../../"))
        .commit();
    repo.add("a", &text("dns", "../"))
        .add("data/b", &text("sql", "../../"))
        .commit();
    assert_eq!(repo.successors(), ["a data/b", "data/b a"]);
}
