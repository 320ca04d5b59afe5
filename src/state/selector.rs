//! Resource, instance and module addresses as people give them to `--keep`, `--only` and `keep`.

use super::instance::steps;
use regex::Regex;

#[derive(Clone, Debug)]
pub struct Selector {
    pub text: String,
    whole: Regex,
    in_any_module: bool,
}

impl Selector {
    /// An address from the root module on. `*` is the only wildcard.
    pub fn new(text: &str) -> Result<Self, regex::Error> {
        let pieces: Vec<String> = text.split('*').map(regex::escape).collect();
        Ok(Self {
            text: text.into(),
            whole: Regex::new(&format!("(?s)^{}$", pieces.join(".*")))?,
            in_any_module: false,
        })
    }

    /// An address that may start in any module.
    pub fn in_any_module(text: &str) -> Result<Self, regex::Error> {
        Ok(Self { in_any_module: true, ..Self::new(text)? })
    }

    /// Whether it names this instance, its resource, or a module around it.
    pub fn selects(&self, address: &str) -> bool {
        let steps = steps(address);
        let starts = if self.in_any_module { steps.len() } else { 1 };
        (0..starts).step_by(2).any(|start| {
            let mut prefix = String::new();
            steps[start..].chunks_exact(2).any(|pair| {
                let [(kind, _), (name, index)] = pair else { return false };
                prefix += &format!("{}{kind}.{name}", if prefix.is_empty() { "" } else { "." });
                let bare = self.whole.is_match(&prefix);
                prefix += index;
                bare || self.whole.is_match(&prefix)
            })
        })
    }
}
