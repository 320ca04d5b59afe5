//! Which edits to a shared file make history evaluate its readers.

use super::repo::*;
use crate::git::{Change, ChangeKind};
use crate::history::trace_index::TraceIndex;

fn root_with(locals: &str, space: &str) -> String {
    let config =
        format!("bucket = \"state\", prefix = \"${{{space}}}/${{path_relative_to_include()}}\"");
    format!(
        "locals {{\n{locals}\n}}\nremote_state {{\n backend = \"gcs\"\n config = {{ {config} }}\n}}\n"
    )
}

/// Edits a file, and returns whether the unit is evaluated again and whether its address changed.
fn effect_of_edit(repo: &Repo, path: &str, text: &str) -> (bool, bool) {
    repo.commit().write(path, text);
    let (tree, history) = repo.read();
    let change = Change {
        path: path.into(),
        kind: ChangeKind::Edited,
    };
    let before = history.revisions().unwrap().files_at("HEAD");
    let affected =
        TraceIndex::new(&tree.traces).affected_sites(&tree, &[change], &before, &tree.disk);
    (
        !affected.is_empty(),
        history.formers.iter().any(|it| it.removal.is_none()),
    )
}

#[test]
fn only_an_edit_to_an_entry_that_was_read_counts() {
    let original = r#"{"space": "a", "image": "v1"}"#;
    // What the address reads, the file's new text, and the edit's effect.
    let cases = [
        (
            "local.all.space",
            r#"{"space": "a", "image": "v2"}"#,
            (false, false),
        ),
        (
            "local.all.space",
            r#"{"space": "b", "image": "v1"}"#,
            (true, true),
        ),
        (
            "try(local.all.more, \"a\")",
            r#"{"more": "b"}"#,
            (true, true),
        ),
        (
            "lookup(local.all, \"image\", \"a\")",
            r#"{"space": "a"}"#,
            (true, true),
        ),
        ("length(local.all)", r#"{"space": "a"}"#, (true, true)),
        (
            "merge(local.all, {}).space",
            r#"{"space": "a"}"#,
            (true, false),
        ),
        ("try(local.all.space, \"b\")", "[]", (true, true)),
    ];
    for (function, file) in [("yamldecode", "shared.yaml"), ("jsondecode", "shared.json")] {
        let repo = Repo::new();
        let locals = format!("all = {function}(file(find_in_parent_folders({file:?})))");
        for (space, text, expected) in cases {
            repo.write("root.hcl", &root_with(&locals, space))
                .write(file, original);
            assert_eq!(
                effect_of_edit(&repo, file, text),
                expected,
                "{function} {space} {text}"
            );
        }
    }
}

#[test]
fn generated_contents_count_only_where_they_may_hold_the_backend() {
    let generate = |path: &str, contents: &str| {
        format!(
            "generate \"g\" {{\n path = {path:?}\n if_exists = \"overwrite\"\n contents = {contents:?}\n}}\n"
        )
    };
    let backend = |prefix: &str| {
        format!(
            "terraform {{\n backend \"gcs\" {{\n bucket = \"b\"\n prefix = {prefix:?}\n}}\n}}\n"
        )
    };
    let with_remote_state = |path, contents| {
        let root = root_with("", "1").replace(
            " config =",
            " generate = { path = \"b.tf\", if_exists = \"overwrite\" }\n config =",
        );
        root + &generate(path, contents)
    };
    let (one, other) = (backend("one"), backend("other"));
    let cases = [
        (
            with_remote_state("p.tf", "# 1"),
            with_remote_state("p.tf", "# 2"),
            (false, false),
        ),
        (
            with_remote_state("p.tf", &one),
            with_remote_state("override.tf", &one),
            (true, true),
        ),
        (
            generate("b.tf", &one),
            generate("b.tf", &other),
            (true, true),
        ),
    ];
    let repo = Repo::new();
    for (before, after, expected) in cases {
        repo.write("root.hcl", &before);
        assert_eq!(
            effect_of_edit(&repo, "root.hcl", &after),
            expected,
            "{after}"
        );
    }
}
