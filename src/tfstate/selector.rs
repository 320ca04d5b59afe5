//! Resource, instance and module addresses as people give them to `--keep`, `--only` and `keep`.

use super::instance::steps;
use regex::Regex;

#[derive(Clone, Debug)]
pub struct Selector {
    pub text: String,
    /// `None` where the text is taken literally.
    wildcards: Option<Regex>,
    is_policy: bool,
}

impl Selector {
    /// An address from the root module on. `*` is the only wildcard.
    pub fn new(text: &str) -> Result<Self, regex::Error> {
        let pieces: Vec<String> = text.split('*').map(regex::escape).collect();
        Ok(Self {
            text: text.into(),
            wildcards: Some(Regex::new(&format!("(?s)^{}$", pieces.join(".*")))?),
            is_policy: false,
        })
    }

    /// An address that may start in any module, and in which a module with no index stands for all its instances.
    pub fn policy(text: &str) -> Result<Self, regex::Error> {
        Ok(Self {
            is_policy: true,
            ..Self::new(text)?
        })
    }

    /// A key may itself hold a star, as `["*.example.com"]` does. If one of these is spelled just so, only it is meant.
    pub fn literal_if_among<'a>(&self, mut addresses: impl Iterator<Item = &'a str>) -> Self {
        let literal = Self {
            wildcards: None,
            ..self.clone()
        };
        if addresses.any(|address| literal.selects(address)) {
            literal
        } else {
            self.clone()
        }
    }

    /// Whether it names this instance, its resource, or a module around it.
    pub fn selects(&self, address: &str) -> bool {
        let steps = steps(address);
        if !self.is_policy {
            return self.names_start_of(&steps, true);
        }
        (0..steps.len()).step_by(2).any(|start| {
            self.names_start_of(&steps[start..], true)
                || self.names_start_of(&steps[start..], false)
        })
    }

    fn names_start_of(&self, steps: &[(&str, &str)], with_outer_indexes: bool) -> bool {
        let is_it = |text: &str| {
            self.wildcards
                .as_ref()
                .map_or(text == self.text, |pattern| pattern.is_match(text))
        };
        let mut outer = String::new();
        for pair in steps.chunks_exact(2) {
            let (bare, index) = (format!("{outer}{}.{}", pair[0].0, pair[1].0), pair[1].1);
            if is_it(&bare) || is_it(&format!("{bare}{index}")) {
                return true;
            }
            outer = format!("{bare}{}.", if with_outer_indexes { index } else { "" });
        }
        false
    }
}
