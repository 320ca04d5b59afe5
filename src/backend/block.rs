//! What an engine is told about its backend.

use super::settings::Setting;
use crate::hcl::quote;
use std::collections::BTreeMap;

/// What an engine needs to read and write one state. It may hold secrets, so it has no `Debug`.
pub struct BackendBlock {
    pub(super) kind: &'static str,
    pub(super) arguments: BTreeMap<&'static str, Setting>,
    /// The variables that the engine must not see, because the block has the right values.
    pub replaced_variables: &'static [&'static str],
}

impl BackendBlock {
    /// Returns the block as HCL. An argument whose value is unknown is left out.
    pub fn to_hcl(&self) -> String {
        let mut text = format!("backend {} {{\n", quote(self.kind));
        for (name, setting) in &self.arguments {
            if let Some(value) = to_hcl(setting) {
                text += &format!("{name} = {value}\n");
            }
        }
        text + "}\n"
    }
}

/// Numbers and truth values are written as text, which the engines convert.
fn to_hcl(setting: &Setting) -> Option<String> {
    Some(match setting {
        Setting::Text(text) => quote(text),
        Setting::List(texts) => {
            let quoted: Vec<String> = texts.iter().map(|text| quote(text)).collect();
            format!("[{}]", quoted.join(", "))
        }
        Setting::Map(fields) => {
            let mut written = Vec::new();
            for (name, field) in fields {
                written.push(format!("{} = {}", quote(name), to_hcl(field)?));
            }
            format!("{{ {} }}", written.join(", "))
        }
        Setting::Unknown(_) => return None,
    })
}

/// Whether an engine takes the state's lock while it applies a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineLocking {
    /// We still hold the lock, and the engine writes under it with `-lock=false`.
    Off,
    /// We have handed the lock over, and the engine must take it.
    On,
}
