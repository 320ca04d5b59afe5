//! Tables of what one block may say.

use super::Meanings;
use crate::base::{Notice, Result};
use crate::config::{SETTINGS_FILE, Settings};
use crate::files::Disk;
use std::fs;
use tempfile::TempDir;

const FILE: &str = "team/.tgorphan.hcl";

/// Reads a tree whose one file lies in the folder `team`. A `;` stands for a line break.
fn read(text: &str) -> (TempDir, Result<Settings>) {
    let root = TempDir::new().unwrap();
    let folder = root.path().join("team");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(SETTINGS_FILE), text.replace(';', "\n")).unwrap();
    let settings = Settings::of_tree(&Disk::default(), root.path(), &[&folder], root.path());
    (root, settings)
}

#[test]
fn paths_start_at_the_file() {
    for (from, to, expected) in [
        ("a", "b", "team/a to team/b"),
        ("./a/", "x/../b", "team/a to team/b"),
        (".", "../other", "team to other"),
        ("gs://b/live/a/", "..", "gs://b/live/a to ."),
    ] {
        let (_root, settings) = read(&format!("# Why.;moved {{;from = {from:?};to = {to:?};}}"));
        let block = &settings.unwrap().blocks.moved[0];
        assert_eq!(format!("{} to {}", block.from, block.to), expected);
        assert_eq!(block.origin.to_string(), "team/.tgorphan.hcl:2");
    }
}

#[test]
fn each_mistake_is_an_error_that_shows_its_line() {
    let moved = r#"moved {;from = "a";to = "b";"#;
    let removed = r#"removed {;from = "a";destroy = true;"#;
    let acknowledged = r#"acknowledged {;state = "gs://b/**";reason = "r";"#;
    #[rustfmt::skip]
    let cases = [
        // The start of the block, the line at fault, and what the error says.
        ("", r#"moved { from = "a" "#, "`moved` needs `to`"),
        ("", r#"moved "name" {"#, "takes no name"),
        ("", r#"removed { from = "a" "#, "`removed` needs `destroy`"),
        ("", "deleted {", "`deleted` is not a known key"),
        ("moved {;", r#"from = "../a""#, "outside this file's folder"),
        ("moved {;", r#"from = "/a""#, "is absolute"),
        ("moved {;", r#"from = """#, "the path is empty"),
        ("moved {;", r#"from = "gs://b""#, "is a bucket"),
        ("moved {;", r#"from = "ftp://b/a""#, "does not start with"),
        ("moved {;", "from = null", "a string"),
        (r#"moved {;from = "a";"#, r#"to = "../../b""#, "outside the tree"),
        (r#"moved {;from = "a";"#, r#"to = "gs://b/x""#, "no address"),
        (moved, "only = []", "`only` is empty"),
        (moved, r#"only = "x.y""#, "a list"),
        (moved, r#"verify = "maybe""#, "a bool"),
        (moved, "destroy = true", "not a key of `moved`"),
        (removed, r#"allow = ["unmerged"]"#, "cannot allow `unmerged`"),
        (removed, r#"allow = ["live"]"#, "cannot allow `live`"),
        (removed, r#"allow = ["state-bucket"]"#, "cannot allow `state-bucket`"),
        (removed, r#"allow = ["in_use"]"#, "no guard is named `in_use`"),
        (acknowledged, r#"until = "2027-02-30""#, "is not a day"),
        (acknowledged, r#"until = "2027-03-01T10:00""#, "is not a day"),
        (acknowledged, "until = 20270301", "is not a day"),
        ("acknowledged {;", r#"state = "live/**""#, "has no scheme"),
        (r#"acknowledged {;state = "**";"#, r#"reason = " ""#, "the reason is empty"),
    ];
    for (start, line, expected) in cases {
        let end = if start.is_empty() { "}" } else { ";}" };
        let (_root, settings) = read(&format!("{start}{line}{end}"));
        let notice = Notice::from(settings.err().expect(line));
        let mut shown = String::new();
        let handler = miette::NarratableReportHandler::new().with_context_lines(0);
        handler.render_report(&mut shown, &notice).unwrap();
        assert!(notice.message.contains(expected), "{shown}");
        let number = start.matches(';').count() + 1;
        assert!(
            shown.contains(&format!("label at line {number},")),
            "{shown}"
        );
    }
}

#[test]
fn keys_that_make_no_sense_together_are_an_error() {
    for text in [
        r#"removed {;from = "a";destroy = false;keep = ["x.y"];}"#,
        r#"moved {;from = "a";to = "./a";only = ["x.y"];}"#,
    ] {
        assert!(read(text).1.is_err(), "{text}");
    }
}

#[test]
fn a_block_is_known_by_what_it_says() {
    let block = r#"removed {;from = "a";destroy = true;keep = ["x.y", "z"];}"#;
    let (_root, settings) = read(block);
    let origin = &settings.unwrap().blocks.removed[0].origin;
    #[rustfmt::skip]
    let cases = [
        (r#"x = 1;removed {;keep = ["z", "x.y"] # Why.;destroy = true;from = "./a/";allow = [];}"#, Some(true)),
        (&format!("\u{feff}moved {{}};{}", block.replace(';', "\r\n")), Some(true)),
        (&block.replace(r#", "z""#, ""), Some(false)),
        (&block.replace("\"a\"", "\"b\""), Some(false)),
        (&block.replace('}', r#"allow = ["in-use"];}"#), Some(false)),
        (&format!("/* {block} */"), Some(false)),
        ("removed {", None),
    ];
    for (text, expected) in cases {
        let (root, _) = read(text);
        let meanings = Meanings::read(&Disk::default(), root.path(), FILE);
        assert_eq!(meanings.map(|it| it.has(origin)), expected, "{text}");
    }
}
