//! The arguments of a backend block that say how to reach its bucket.

use crate::hcl::Value;
use std::collections::BTreeMap;

/// The value of one argument. It may be a secret, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// A string, or a number or a truth value as text.
    Text(String),
    List(Vec<String>),
    Map(BTreeMap<String, Setting>),
    /// It is set to something that could not be worked out, for this reason.
    Unknown(String),
}

impl Setting {
    /// As in the engines, an empty string counts as not set.
    fn of(value: &Value) -> Option<Self> {
        let setting = match value {
            Value::Null => return None,
            Value::Sequence(..) => value
                .texts()
                .map(|texts| Self::List(texts.iter().map(ToString::to_string).collect())),
            Value::Mapping(..) => value.fields().map(|fields| {
                let fields = fields.iter();
                let set = fields.filter_map(|(name, it)| Some((name.to_string(), Self::of(it)?)));
                Self::Map(set.collect())
            }),
            _ => value.to_text().map(|text| Self::Text(text.to_string())),
        };
        let setting = setting.unwrap_or_else(|gap| Self::Unknown(gap.problem().reason.clone()));
        (setting.text() != Some("")).then_some(setting)
    }

    /// Returns its text, unless it is something else or is not known.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::List(_) | Self::Map(_) | Self::Unknown(_) => None,
        }
    }

    /// Says why it or a part of it could not be worked out, if so.
    pub fn why_unknown(&self) -> Option<&str> {
        match self {
            Self::Unknown(why) => Some(why),
            Self::Map(fields) => fields.values().find_map(Self::why_unknown),
            Self::Text(_) | Self::List(_) => None,
        }
    }
}

/// How a unit reaches its bucket. It may hold secrets, so it has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackendSettings {
    /// The arguments that are set, by name.
    pub arguments: BTreeMap<&'static str, Setting>,
}

impl BackendSettings {
    /// Adds those of the named arguments that are set.
    pub fn read(&mut self, names: &[&'static str], argument: impl Fn(&str) -> Option<Value>) {
        for name in names {
            if let Some(setting) = argument(name).as_ref().and_then(Setting::of) {
                self.arguments.insert(*name, setting);
            }
        }
    }

    /// Returns an argument, or with a name such as `endpoints.s3`, a part of one.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        let Some((argument, part)) = name.split_once('.') else {
            return self.arguments.get(name);
        };
        match self.arguments.get(argument)? {
            Setting::Map(fields) => fields.get(part),
            unknown @ Setting::Unknown(_) => Some(unknown),
            Setting::Text(_) | Setting::List(_) => None,
        }
    }

    /// Returns a copy that lacks some arguments.
    pub fn without(&self, names: &[&str]) -> Self {
        let mut copy = self.clone();
        copy.arguments.retain(|name, _| !names.contains(name));
        copy
    }
}
