//! Tests of what real Terragrunt cannot confirm: unknowns, our own messages, and bad input.
//!
//! The conformance tests hold the values of expressions to recorded answers.

use super::file::source_of;
use super::functions::library;
use super::parse::parse_template;
use super::source::Source;
use super::{ANY_TEXT, encode_json, evaluate_constant, parse, quote};
use crate::base::parallel::STACK_BYTES;
use fastrand::Rng;
use std::ops::Range;
use std::{panic, thread};

/// Evaluates an expression. It returns JSON for a value, or else the kind of gap and its shape,
/// with `*` for a hole.
fn outcome(expression: &str) -> String {
    let document = parse(Source::new("test.hcl", format!("x = {expression}\n"))).unwrap();
    let expr = document.body.attribute("x").unwrap();
    let json = evaluate_constant(&document.source, expr).and_then(|value| encode_json(&value));
    match json {
        Ok(json) => json,
        Err(gap) => format!("{:?} {}", gap.kind(), gap.shape().replace(ANY_TEXT, "*")),
    }
}

#[test]
fn an_unknown_keeps_known_parts_and_is_never_caught() {
    // No function is named `mystery`, so its result is unknown.
    for (expression, expected) in [
        (r#""a/${mystery()}/b""#, "Unknown a/*/b"),
        (r#"format("%s/%s", "a", mystery())"#, "Unknown a/*"),
        (r#"join("/", ["a", mystery()])"#, "Unknown a/*"),
        (r#"try(mystery(), "fallback")"#, "Unknown *"),
        (r#"try(mystery().x, "fallback")"#, "Unknown *"),
        ("can(mystery())", "Unknown *"),
        (r#"try({}.x, "fallback")"#, r#""fallback""#),
        (r#"try("first", mystery())"#, r#""first""#),
        ("{ a = 1, b = mystery() }.a", "1"),
        ("merge({ a = mystery() }, { a = 2 }).a", "2"),
        ("false ? mystery() : 3", "3"),
        ("[1][2]", "Error *"),
    ] {
        assert_eq!(outcome(expression), expected, "{expression}");
    }
}

#[test]
fn a_directive_may_span_lines() {
    for template in [
        "%{if true\n  && 1 < 2}yes%{endif}",
        "%{ if true &&\r\n  1\n  < 2 ~}yes%{ endif }",
        "%{ if\n  !\n  false\n}yes%{\nendif\n}",
        "%{for x in true\n  ? [\"yes\"]\n  : [\"no\"]}${x}%{endfor}",
        "%{for x\n  in [\"yes\"]\n}${x}%{endfor}",
        "%{if 2\n  * 2 == 4}${true\n  ? \"yes\"\n  : \"no\"}%{endif}",
    ] {
        let heredoc = format!("<<EOF\n{template}\nEOF");
        assert_eq!(outcome(&heredoc), r#""yes\n""#, "{template}");
        assert_eq!(
            outcome(&format!("\"{template}\"")),
            r#""yes""#,
            "{template}"
        );

        let file = Source::new("test.tftpl", template);
        let rendered = evaluate_constant(&file, &parse_template(&file).unwrap());
        assert_eq!(rendered.unwrap(), "yes".into(), "{template}");
    }
    assert!(parse(Source::new("test.hcl", "x = true\n  && true\n")).is_err());
}

#[test]
fn a_quoted_text_evaluates_to_itself() {
    for text in [
        "",
        "${x}",
        "$${x}",
        "%{ if }",
        "a\"b\\c\n\t\u{1b}",
        "größe $",
    ] {
        let json = outcome(&quote(text));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}

#[test]
fn faults_that_cannot_be_seen_are_named() {
    for (text, fault) in [
        ("a = 1\rb = 2\r", "carriage return"),
        ("a = <<EOT \r\nx\r\nEOT\r\n", "a space follows"),
    ] {
        let problem = parse(Source::new("test.hcl", text)).unwrap_err();
        assert!(problem.reason.contains(fault), "{text:?}");
    }
}

#[test]
fn bytes_that_are_not_utf_8_are_allowed_only_in_comments() {
    let files: [(&[u8], bool); 9] = [
        (b"# Gr\xf6\xdfe\na = 1 // \xe9\n", true),
        (b"/* \xfc\n \xf1 */\na = \"x\"\n", true),
        (b"a = \"${1 /* \xe9 */}\"\n", true),
        ("a = \"\u{fffd}\"\n".as_bytes(), true),
        (b"a = \"Gr\xf6\xdfe\"\n", false),
        (b"a = \"${1}\xf6\"\n", false),
        (b"a = <<E\n# Gr\xf6\xdfe\nE\n", false),
        (b"\xf6 = 1\n", false),
        (b"\xff\xfea\x00=\x001\x00", false),
    ];
    for (bytes, is_valid) in files {
        let parsed = source_of("test.hcl".as_ref(), bytes).and_then(|source| Ok(parse(source)?));
        let text = String::from_utf8_lossy(bytes);
        assert_eq!(parsed.is_ok(), is_valid, "{text}");
        if let Err(gap) = parsed {
            assert!(gap.problem().reason.contains("not UTF-8"), "{gap:?}");
        }
    }
}

#[test]
fn damaged_files_never_panic() {
    let recorded = include_str!("../../fixtures/conformance/expressions.json");
    let cases: Vec<serde_json::Value> = serde_json::from_str(recorded).unwrap();
    let files: Vec<Vec<char>> = cases
        .iter()
        .map(|case| case["source"].as_str().unwrap().chars().collect())
        .collect();

    let with_value = fuzz(|random| damaged_file(random, &files));

    // Otherwise the damage is so heavy that only the parser is tested.
    assert!(with_value > 100);
}

#[test]
fn no_function_panics_on_any_arguments() {
    let functions: Vec<&str> = library::all().map(|function| function.name).collect();

    let with_value = fuzz(|random| {
        let mut expression = random_call(random, &functions, None);
        if random.bool() {
            expression = random_call(random, &functions, Some(&expression));
        }
        format!("locals {{\n x = {expression}\n}}\n")
    });

    // Otherwise hardly any call gets past the checks of its arguments.
    assert!(with_value > 50);
}

/// Evaluates many random files, and counts those that have a value. A panic names its file.
///
/// Set `TGORPHAN_FUZZ_ROUNDS` for a longer run. The number is also the seed, so runs repeat.
fn fuzz(random_file: impl Fn(&mut Rng) -> String + Sync) -> usize {
    let rounds = match std::env::var("TGORPHAN_FUZZ_ROUNDS") {
        Ok(rounds) => rounds.parse().unwrap(),
        Err(_) => 4_000,
    };
    let run = || {
        let mut random = Rng::with_seed(rounds);
        let mut with_value = 0;
        for _ in 0..rounds {
            let text = random_file(&mut random);
            match panic::catch_unwind(|| has_value(&text)) {
                Ok(true) => with_value += 1,
                Ok(false) => {}
                Err(_) => panic!("{text:?}"),
            }
        }
        with_value
    };
    thread::scope(|scope| {
        let with_large_stack = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = with_large_stack.spawn_scoped(scope, run).unwrap();
        worker.join().unwrap()
    })
}

/// Tells whether the text parses, and an attribute in one of its blocks is wholly known.
fn has_value(text: &str) -> bool {
    let Ok(document) = parse(Source::new("test.hcl", text)) else {
        return false;
    };
    let blocks = document.body.blocks.iter();
    let mut attributes = blocks.flat_map(|block| &block.body.attributes);
    attributes.any(|attribute| {
        evaluate_constant(&document.source, &attribute.value)
            .and_then(|value| encode_json(&value))
            .is_ok()
    })
}

/// Picks a file, and replaces one or two short pieces of it with pieces of another.
fn damaged_file(random: &mut Rng, files: &[Vec<char>]) -> String {
    let mut text = random.choice(files).unwrap().clone();
    let donor = random.choice(files).unwrap();
    for _ in 0..random.usize(1..=2) {
        let removed = random_piece(random, &text, 3);
        let inserted = random_piece(random, donor, 8);
        text.splice(removed, donor[inserted].iter().copied());
    }
    text.into_iter().collect()
}

fn random_piece(random: &mut Rng, text: &[char], longest: usize) -> Range<usize> {
    let start = random.usize(..=text.len());
    let end = start + random.usize(..=longest);
    start..end.min(text.len())
}

/// Writes a call with up to three awkward arguments and then `last`, or sometimes an operation.
fn random_call(random: &mut Rng, functions: &[&str], last: Option<&str>) -> String {
    const OPERATORS: [&str; 9] = ["+", "-", "*", "/", "%", "<", "==", "&&", "? 1 :"];
    let awkward: Vec<&str> = AWKWARD_ARGUMENTS.split_whitespace().collect();
    let mut args = Vec::new();
    for _ in 0..random.usize(..=3) {
        args.push(*random.choice(&awkward).unwrap());
    }
    if let Some(last) = last {
        args.push(last);
    }

    let prefers_operator = random.u8(..8) == 0;
    if prefers_operator && let [left, right, ..] = args.as_slice() {
        let operator = random.choice(OPERATORS).unwrap();
        return format!("({left} {operator} {right})");
    }
    let function = random.choice(functions).unwrap();
    format!("{function}({})", args.join(", "))
}

/// Expressions at the edges of what functions take. White space separates them.
const AWKWARD_ARGUMENTS: &str = r#"
    0 1 -1 2 0.5 64 1e30 -1e30 1e-30 9223372036854775807 -9223372036854775808 (1/0)
    true null "" "a" "é́😀"
    "%" "%[3]v" "%-5.2f%q" "/(a)|/" "$1${"$"}{x}" "("
    "10.0.0.0/8" "::/0" "1.2.3" ">=1"
    "2024-02-29T23:59:59+14:00" "9999-12-31T23:59:59Z" "9999h" "YYYY'"
    "a:\u0020&x\u0020[*x]" "{\"a\":[1]}" "a,b\n1" "UTF-16"
    [] [1,2] ["a",null] [[1],[]] {} {a=1} {a=["b"]} toset([1]) tomap({a="b"})
    mystery() [mystery()] "a${mystery()}"
"#;
