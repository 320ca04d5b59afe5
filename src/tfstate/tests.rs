use super::*;
use serde_json::{Value as Json, json};

fn read(bytes: &[u8]) -> State {
    let [brief, full] =
        [Detail::Identifiers, Detail::Full].map(|detail| State::read(bytes, detail).unwrap());
    assert!(
        brief.content == full.content || !brief.content.is_legible() || !full.content.is_legible()
    );
    brief
}

fn samples() -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/states"))
        .unwrap()
        .map(Result::unwrap);
    let mut samples: Vec<_> = entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                std::fs::read(entry.path()).unwrap(),
            )
        })
        .collect();
    samples.sort();
    samples
}

#[test]
fn the_engines_own_states_are_judged_by_what_they_hold() {
    for (name, bytes) in samples() {
        let expected = match name.split(['-', '.']).next().unwrap() {
            "destroyed" | "init" => Content::Empty,
            "outputs" | "data" => Content::Outputs,
            "encrypted" => Content::Encrypted,
            _ => Content::Resources,
        };
        assert_eq!(read(&bytes).content, expected, "{name}");
        assert_eq!(
            read(&["\u{feff}".as_bytes(), &bytes, b"\r\n"].concat()).content,
            expected,
            "{name}"
        );
        assert!(
            read(&bytes)
                .instances
                .iter()
                .all(|instance| ProviderRef::parse(&instance.provider).is_some()),
            "{name}"
        );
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
fn version_3_addresses() {
    let resources =
        json!({"a_b.c.1": {"type": "a_b", "primary": {"id": "x"}}, "data.a_b.d": {"type": "a_b"}});
    let state = json!({"version": 3, "serial": 1, "lineage": "l", "modules": [{"path": ["root", "m"], "resources": resources}]});
    assert_eq!(
        read(state.to_string().as_bytes()).addresses(),
        ["module.m.a_b.c[1]"]
    );
}

/// `TGORPHAN_FUZZ_ROUNDS` makes it a longer fuzzing run.
#[test]
fn damage_never_panics_and_never_passes_for_empty() {
    let rounds =
        std::env::var("TGORPHAN_FUZZ_ROUNDS").map_or(3_000, |rounds| rounds.parse().unwrap());
    let (samples, mut random) = (samples(), fastrand::Rng::with_seed(rounds));
    for _ in 0..rounds {
        let mut bytes = samples[random.usize(..samples.len())].1.clone();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=bytes.len());
            let end = bytes
                .len()
                .min(start + random.choice([0, 1, 8, 200, 5_000]).unwrap());
            let pieces = [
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
            bytes.splice(start..end, random.choice(pieces).unwrap().bytes());
        }
        let state = read(&bytes);
        state.instances.iter().for_each(|instance| {
            drop((instance.resource(), ProviderRef::parse(&instance.provider)))
        });
        if state.content == Content::Empty {
            let json: Json = serde_json::from_str(&String::from_utf8_lossy(&bytes)).unwrap();
            let no_instances = json["resources"]
                .as_array()
                .unwrap()
                .iter()
                .all(|resource| resource["instances"] == json!([]));
            assert!(
                no_instances
                    && json["outputs"]
                        .as_object()
                        .is_none_or(|outputs| outputs.is_empty()),
                "{json}"
            );
        }
    }
}

#[test]
fn selectors_name_instances_resources_and_modules() {
    let address = r#"module.a["x.y"].module.b.t_t.n[1]"#;
    for text in [
        "module.a",
        r#"module.a["x.y"]"#,
        r#"module.a["x.y"].module.b.t_t.n"#,
        address,
        "*.n[1]",
        "module.a[*].module.b",
        "*",
    ] {
        assert!(Selector::new(text).unwrap().selects(address), "{text}");
    }
    for text in [
        "module",
        "t_t.n",
        r#"module.a["x"#,
        "module.b",
        "*.n[10]",
        "module.?",
    ] {
        assert!(!Selector::new(text).unwrap().selects(address), "{text}");
    }
    assert!(
        ["t_t.*", "module.b", "module.a.module.b.t_t.n[1]"]
            .iter()
            .all(|text| Selector::policy(text).unwrap().selects(address))
    );
    let (star, other) = (r#"t.c["*.example.com"]"#, r#"t.c["api.example.com"]"#);
    let selector = Selector::new(star).unwrap();
    assert!(
        selector
            .literal_if_among([other].into_iter())
            .selects(other)
            && !selector
                .literal_if_among([other, star].into_iter())
                .selects(other)
    );
}
