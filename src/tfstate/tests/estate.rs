//! Builds instances and states from one line each.

use crate::tfstate::{Detail, Instance, State};
use serde_json::{Map, Value as Json, json};

/// Splits `TYPE path=value path=value` into a type and its attributes.
pub fn parse(line: &str) -> (&str, Json) {
    let mut words = line.split_whitespace();
    let kind = words.next().unwrap();
    let mut attributes = Json::Object(Map::new());
    for word in words {
        let (path, value) = word.split_once('=').unwrap();
        let slot = path
            .split('.')
            .fold(&mut attributes, |outer, name| &mut outer[name]);
        *slot = value.into();
    }
    (kind, attributes)
}

/// A state with one resource for each line. A type that starts with `data.` is a data source.
pub fn state(lineage: &str, lines: &[&str], detail: Detail) -> State {
    let resource = |(number, line): (usize, &&str)| {
        let (kind, attributes) = parse(line);
        let data_source = kind.strip_prefix("data.");
        json!({
            "mode": if data_source.is_some() { "data" } else { "managed" },
            "type": data_source.unwrap_or(kind),
            "name": format!("r{number}"),
            "instances": [{"attributes": attributes}],
        })
    };
    let resources: Vec<Json> = lines.iter().enumerate().map(resource).collect();
    let file = json!({"version": 4, "serial": 1, "lineage": lineage, "resources": resources});
    State::read(file.to_string().as_bytes(), detail).unwrap()
}

/// The instance of one line, in a state of its own. `import TYPE ID` is that of an `import` block.
pub fn instance(line: &str) -> Instance {
    if let Some(import) = line.strip_prefix("import ") {
        let (kind, id) = import.split_once(' ').unwrap();
        return Instance::imported("", kind, id);
    }
    let state = state(&uuid::Uuid::new_v4().to_string(), &[line], Detail::Full);
    let mut all = state.instances.iter().chain(state.data_sources.iter());
    all.next().unwrap().clone()
}
