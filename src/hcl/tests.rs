use super::*;

/// JSON for a value, or the kind of gap and what is known of its text.
fn outcome(expression: &str) -> String {
    let document = parse(Source::new("test.hcl", format!("x = {expression}\n"))).unwrap();
    let budget = limits::Budget::default();
    let mut evaluator = Evaluator::new(&budget, &document.source);
    match evaluator
        .evaluate(document.body.attribute("x").unwrap())
        .and_then(|value| encode_json(&evaluator.force(&value)?))
    {
        Ok(json) => json,
        Err(gap) => format!("{:?} {}", gap.kind(), gap.shape().replace(ANY_TEXT, "*")),
    }
}

#[test]
fn an_unknown_keeps_known_parts_and_is_never_caught() {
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
fn a_quoted_text_evaluates_to_itself() {
    for text in [
        "",
        "${x}",
        "$${x}",
        "%{ if }",
        "a\"b\\c\n\t\u{1b}",
        "größe $",
    ] {
        assert_eq!(
            serde_json::from_str::<String>(&outcome(&quote(text))).unwrap(),
            text
        );
    }
}

fn rounds() -> u64 {
    std::env::var("TGORPHAN_FUZZ_ROUNDS").map_or(4_000, |rounds| rounds.parse().unwrap())
}

/// How many of the texts had a value. A panic names the text that caused it.
fn evaluate_all(mut next_text: impl FnMut() -> String + Send) -> usize {
    let has_value = |text: &str| {
        let Ok(document) = parse(Source::new("test.hcl", text)) else {
            return false;
        };
        let mut attributes = document
            .body
            .blocks
            .iter()
            .flat_map(|block| &block.body.attributes);
        attributes.any(|attribute| {
            evaluate_constant(&document.source, &attribute.value)
                .and_then(|value| encode_json(&value))
                .is_ok()
        })
    };
    let run = || {
        (0..rounds())
            .map(|_| next_text())
            .filter(|text| {
                std::panic::catch_unwind(|| has_value(text)).unwrap_or_else(|_| panic!("{text:?}"))
            })
            .count()
    };
    std::thread::scope(|threads| {
        std::thread::Builder::new()
            .stack_size(limits::STACK_BYTES)
            .spawn_scoped(threads, run)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// `TGORPHAN_FUZZ_ROUNDS` makes this and the next a longer fuzzing run.
#[test]
fn damaged_files_never_panic() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../fixtures/conformance/expressions.json")).unwrap();
    let sources: Vec<Vec<char>> = cases
        .iter()
        .map(|case| case["source"].as_str().unwrap().chars().collect())
        .collect();
    let mut random = fastrand::Rng::with_seed(rounds());
    let with_value = evaluate_all(|| {
        let (mut text, other) = (
            random.choice(&sources).unwrap().clone(),
            random.choice(&sources).unwrap(),
        );
        for _ in 0..random.usize(1..3) {
            let (start, from) = (random.usize(..=text.len()), random.usize(..other.len()));
            let (end, to) = (
                text.len().min(start + random.usize(..4)),
                other.len().min(from + random.usize(..9)),
            );
            text.splice(start..end, other[from..to].iter().copied());
        }
        text.into_iter().collect()
    });
    assert!(with_value > 100);
}

#[test]
fn no_function_panics_on_any_arguments() {
    const ARGUMENTS: &str = r#"0 1 -1 2 0.5 64 1e30 -1e30 1e-30 9223372036854775807 -9223372036854775808 (1/0) true null "" "a" "é́😀" "%" "%[3]v" "%-5.2f%q" "/(a)|/" "$1${"$"}{x}" "(" "10.0.0.0/8" "::/0" "1.2.3" ">=1" "2024-02-29T23:59:59+14:00" "9999-12-31T23:59:59Z" "9999h" "YYYY'" "a:\u0020&x\u0020[*x]" "{\"a\":[1]}" "a,b\n1" "UTF-16" [] [1,2] ["a",null] [[1],[]] {} {a=1} {a=["b"]} toset([1]) tomap({a="b"}) mystery() [mystery()] "a${mystery()}""#;
    let (arguments, names): (Vec<&str>, _) = (ARGUMENTS.split(' ').collect(), functions::names());
    let mut random = fastrand::Rng::with_seed(rounds());
    let mut call = move |inner: Option<String>| {
        let chosen: Vec<&str> = (0..random.usize(..4))
            .map(|_| *random.choice(&arguments).unwrap())
            .chain(inner.as_deref())
            .collect();
        match (random.u8(..8), &chosen[..]) {
            (0, [a, b, ..]) => {
                format!(
                    "({a} {} {b})",
                    random
                        .choice(["+", "-", "*", "/", "%", "<", "==", "&&", "? 1 :"])
                        .unwrap()
                )
            }
            _ => format!("{}({})", random.choice(&names).unwrap(), chosen.join(", ")),
        }
    };
    let mut nested = false;
    let with_value = evaluate_all(|| {
        nested = !nested;
        let inner = nested.then(|| call(None));
        format!("locals {{\n x = {}\n}}\n", call(inner))
    });
    assert!(with_value > 50);
}

#[test]
fn faults_that_cannot_be_seen_are_named() {
    for (text, cause) in [
        ("a = 1\rb = 2\r", "carriage return"),
        ("a = <<EOT \r\nx\r\nEOT\r\n", "a space follows"),
    ] {
        assert!(
            parse(Source::new("test.hcl", text))
                .unwrap_err()
                .reason
                .contains(cause),
            "{text:?}"
        );
    }
}
