//! Holds the reader to states that the engines wrote, whole and damaged.

use crate::tfstate::content::Content;
use crate::tfstate::file::Detail;
use crate::tfstate::provider::ProviderRef;
use crate::tfstate::selector::Selector;
use crate::tfstate::state::State;
use serde_json::{Value as Json, json};
use std::fs;
use std::hint::black_box;

/// A file in `fixtures/states`. The first word of its name says what it holds.
struct Sample {
    name: String,
    bytes: Vec<u8>,
}

fn samples() -> Vec<Sample> {
    let mut samples = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/states")).unwrap() {
        let entry = entry.unwrap();
        samples.push(Sample {
            name: entry.file_name().into_string().unwrap(),
            bytes: fs::read(entry.path()).unwrap(),
        });
    }
    samples.sort_by(|a, b| a.name.cmp(&b.name));
    samples
}

/// Reads a state as a scan does, and checks that reading it in full does not contradict that.
fn read(bytes: &[u8]) -> State {
    let brief = State::read(bytes, Detail::Identifiers).unwrap();
    let full = State::read(bytes, Detail::Full).unwrap();
    if brief.content.is_legible() && full.content.is_legible() {
        assert_eq!(brief.content, full.content);
    }
    brief
}

#[test]
fn the_engines_own_states_are_judged_by_what_they_hold() {
    for Sample { name, bytes } in samples() {
        let expected = match name.split(['-', '.']).next().unwrap() {
            "destroyed" | "init" => Content::Empty,
            "outputs" | "data" => Content::Outputs,
            "encrypted" => Content::Encrypted,
            _ => Content::Resources,
        };
        let state = read(&bytes);
        assert_eq!(state.content, expected, "{name}");
        for instance in state.instances.iter() {
            assert!(ProviderRef::parse(&instance.provider).is_some(), "{name}");
        }

        let saved_on_windows = ["\u{feff}".as_bytes(), &bytes, b"\r\n"].concat();
        assert_eq!(read(&saved_on_windows).content, expected, "{name}");
    }
}

#[test]
fn only_a_well_formed_state_is_empty() {
    let head = r#""serial": 1, "lineage": "l""#;
    for text in [
        String::new(),
        "{}".into(),
        "[4, 1, \"l\", null, {}, [], null]".into(),
        format!(r#"{{"version": 4, {head}}}"#),
        format!(r#"{{"version": 4, {head}, "resources": null}}"#),
        format!(r#"{{"version": 5, {head}, "resources": []}}"#),
        format!(r#"{{"version": 3, {head}, "resources": []}}"#),
        format!(r#"{{"version": 4, {head}, "resources": [], "more_resources": [1]}}"#),
        format!(r#"{{"version": 4, {head}, "resources": [{{}}], "resources": []}}"#),
        format!(r#"{{"version": 4, {head}, "resources": []}} {{}}"#),
        r#"{"version": 4, "resources": []}"#.into(),
    ] {
        assert_eq!(read(text.as_bytes()).content, Content::Unreadable, "{text}");
    }
}

#[test]
fn version_3_addresses_are_spelled_as_in_version_4() {
    let module = json!({
        "path": ["root", "m"],
        "resources": {
            "a_b.c.1": {"type": "a_b", "primary": {"id": "x"}},
            "data.a_b.d": {"type": "a_b"},
        },
    });
    let file = json!({"version": 3, "serial": 1, "lineage": "l", "modules": [module]});
    let state = read(file.to_string().as_bytes());
    assert_eq!(state.addresses(), ["module.m.a_b.c[1]"]);
}

/// Replaces a stretch of a file with a scrap of JSON, or with nothing.
fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let scraps = [
        "",
        "",
        "null",
        "[]",
        "{}",
        "\"",
        "]",
        "}",
        ",",
        "0",
        "\\",
        "\"resources\":[],",
        "é",
    ];
    let start = random.usize(..=bytes.len());
    let length = random.choice([0, 1, 8, 200, 5_000]).unwrap();
    let end = bytes.len().min(start + length);
    bytes.splice(start..end, random.choice(scraps).unwrap().bytes());
}

/// Checks with a plain JSON parser that a file has no instance and no output.
fn assert_holds_nothing(bytes: &[u8]) {
    let file: Json = serde_json::from_str(&String::from_utf8_lossy(bytes)).unwrap();
    for resource in file["resources"].as_array().unwrap() {
        assert_eq!(resource["instances"], json!([]), "{file}");
    }
    let outputs = file["outputs"].as_object();
    assert!(outputs.is_none_or(|outputs| outputs.is_empty()), "{file}");
}

/// `TGORPHAN_FUZZ_ROUNDS` makes this a longer fuzzing run.
#[test]
fn damage_never_panics_and_never_passes_for_empty() {
    let rounds = match std::env::var("TGORPHAN_FUZZ_ROUNDS") {
        Ok(rounds) => rounds.parse().unwrap(),
        Err(_) => 3_000,
    };
    let samples = samples();
    let mut random = fastrand::Rng::with_seed(rounds);
    for _ in 0..rounds {
        let mut bytes = samples[random.usize(..samples.len())].bytes.clone();
        for _ in 0..random.usize(1..4) {
            damage(&mut bytes, &mut random);
        }

        let state = read(&bytes);
        // Damaged addresses may give any answer, but no panic.
        for instance in state.instances.iter() {
            black_box(instance.resource());
            black_box(ProviderRef::parse(&instance.provider));
        }
        if state.content == Content::Empty {
            assert_holds_nothing(&bytes);
        }
    }
}

const NESTED_INSTANCE: &str = r#"module.a["x.y"].module.b.t_t.n[1]"#;

#[test]
fn selectors_name_instances_resources_and_modules() {
    for (text, selects) in [
        ("module.a", true),
        (r#"module.a["x.y"]"#, true),
        (r#"module.a["x.y"].module.b.t_t.n"#, true),
        (NESTED_INSTANCE, true),
        ("*.n[1]", true),
        ("module.a[*].module.b", true),
        ("*", true),
        ("module", false),
        ("t_t.n", false),
        (r#"module.a["x"#, false),
        ("module.b", false),
        ("*.n[10]", false),
        ("module.?", false),
    ] {
        let selector = Selector::new(text).unwrap();
        assert_eq!(selector.selects(NESTED_INSTANCE), selects, "{text}");
    }
}

#[test]
fn a_policy_starts_in_any_module_and_needs_no_indexes() {
    for text in ["t_t.*", "module.b", "module.a.module.b.t_t.n[1]"] {
        let selector = Selector::policy(text).unwrap();
        assert!(selector.selects(NESTED_INSTANCE), "{text}");
    }
}

#[test]
fn a_bare_type_in_a_policy_is_every_resource_of_that_type() {
    for (text, selects) in [
        ("t_t", true),
        ("*_t", true),
        ("module.b.t_t", true),
        ("module.a.t_t", false),
        ("t", false),
        ("n", false),
    ] {
        let selector = Selector::policy(text).unwrap();
        assert_eq!(selector.selects(NESTED_INSTANCE), selects, "{text}");
    }
    assert!(!Selector::new("t_t").unwrap().selects("t_t.n"));
}

#[test]
fn a_star_is_literal_if_an_instance_is_spelled_with_it() {
    let starred = r#"t.c["*.example.com"]"#;
    let plain = r#"t.c["api.example.com"]"#;
    let selector = Selector::new(starred).unwrap();

    let wildcard = selector.literal_if_among([plain].into_iter());
    assert!(wildcard.selects(plain));
    let literal = selector.literal_if_among([plain, starred].into_iter());
    assert!(!literal.selects(plain));
}
