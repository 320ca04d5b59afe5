//! The arguments of a backend block that say how to reach its bucket.

use crate::hcl::Value;
use std::collections::BTreeMap;

/// The value of one argument. It may be a secret, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Text(String),
    List(Vec<String>),
    /// It is set to something that could not be worked out, for this reason.
    Unknown(String),
}

impl Setting {
    fn of(value: &Value) -> Self {
        let setting = match value {
            Value::Sequence(..) => value
                .texts()
                .map(|texts| Self::List(texts.iter().map(ToString::to_string).collect())),
            _ => value.to_text().map(|text| Self::Text(text.to_string())),
        };
        setting.unwrap_or_else(|gap| Self::Unknown(gap.problem().reason.clone()))
    }
}

/// How a unit reaches its bucket. It may hold secrets, so it has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackendSettings {
    /// The arguments that are set, by name.
    pub arguments: BTreeMap<&'static str, Setting>,
}

impl BackendSettings {
    /// Reads the named arguments. As in the engines, an empty string counts as not set.
    pub(super) fn read(names: &[&'static str], argument: impl Fn(&str) -> Option<Value>) -> Self {
        let mut arguments = BTreeMap::new();
        for name in names {
            let Some(value) = argument(name) else {
                continue;
            };
            let setting = Setting::of(&value);
            if setting != Setting::Text(String::new()) {
                arguments.insert(*name, setting);
            }
        }
        Self { arguments }
    }
}
