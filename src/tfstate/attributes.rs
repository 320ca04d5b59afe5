//! An instance's attributes, as a flat list of the values that are set.
//!
//! This takes little more memory than the state's own text, and lets a rule ask for
//! `metadata.name` whether a provider stores `metadata` as an object or as a list of one.

use serde_json::Value as Json;

/// The strings, numbers and booleans among an instance's attributes. They may hold secrets.
#[derive(Clone, Debug, Default)]
pub struct Attributes(Vec<Attribute>);

/// One value that is neither null nor empty.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// The names that lead to it, joined by dots. The items of a list share one path.
    pub path: Box<str>,
    /// The value, as JSON spells it unless it is a string.
    pub text: Box<str>,
    pub is_string: bool,
}

impl Attribute {
    /// Returns the last name in its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

impl Attributes {
    /// Flattens the object that a state or a plan has for an instance's attributes.
    pub fn new(values: &Json) -> Self {
        let mut attributes = Self::default();
        attributes.add(&mut String::new(), values);
        attributes.0.shrink_to_fit();
        attributes
    }

    fn add(&mut self, path: &mut String, value: &Json) {
        let (text, is_string) = match without_type(value) {
            Json::Null => return,
            Json::String(text) if text.is_empty() => return,
            Json::String(text) => (text.as_str().into(), true),
            Json::Array(items) => {
                for item in items {
                    self.add(path, item);
                }
                return;
            }
            Json::Object(fields) => {
                let length = path.len();
                for (name, field) in fields {
                    if length > 0 {
                        path.push('.');
                    }
                    path.push_str(name);
                    self.add(path, field);
                    path.truncate(length);
                }
                return;
            }
            scalar => (scalar.to_string().into(), false),
        };
        self.0.push(Attribute {
            path: path.as_str().into(),
            text,
            is_string,
        });
    }

    /// Returns the first value at a path.
    pub fn get(&self, path: &str) -> Option<&str> {
        self.all(path).next()
    }

    /// Returns the first value at the first of these paths that has one.
    pub fn first_of(&self, paths: &[String]) -> Option<&str> {
        paths.iter().find_map(|path| self.get(path))
    }

    /// Returns every value at a path.
    pub fn all(&self, path: &str) -> impl Iterator<Item = &str> {
        let at_path = self.iter().filter(move |each| *each.path == *path);
        at_path.map(|each| &*each.text)
    }

    /// Returns every value, with its path.
    pub fn iter(&self) -> impl Iterator<Item = &Attribute> {
        self.0.iter()
    }

    /// Drops the values whose paths are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.0.retain(|each| is_wanted(&each.path));
        self.0.shrink_to_fit();
    }
}

/// Unwraps a value of a dynamic type, which a state stores as `{"value": ..., "type": ...}`.
fn without_type(value: &Json) -> &Json {
    match value {
        Json::Object(fields) if fields.len() == 2 && fields.contains_key("type") => {
            fields.get("value").unwrap_or(value)
        }
        _ => value,
    }
}
