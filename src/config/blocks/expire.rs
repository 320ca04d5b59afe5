//! The `expire` block.

use super::fields::Fields;
use super::origin::Origin;
use crate::backend::StateRef;
use crate::config::file::ConfigBlock;
use crate::config::glob::Glob;
use crate::config::guard::Guard;
use crate::config::keys::{self, list_of};
use crate::hcl::Gap;
use crate::tfstate::Selector;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use regex::Regex;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

/// An `expire` block: the previews that fit `state` are orphans once nobody writes them any more.
#[derive(Debug)]
pub struct Expire {
    pub origin: Origin,
    state: Glob,
    /// `state` with `?` for each class such as `[a-z]`, which is a wildcard too.
    without_classes: Glob,
    /// How long after its last write a preview expires.
    pub after: SignedDuration,
    /// The resources that a destroy leaves running.
    pub keep: Vec<Selector>,
    pub allow: Vec<Guard>,
}

impl Expire {
    pub(super) fn read(block: &ConfigBlock<'_>, root: &Path) -> Result<Self, Gap> {
        let fields = Fields::new(block, root, &["state", "after", "keep", "allow"])?;
        let state = fields.required("state", "a glob of addresses", |value| {
            keys::state_glob(&value.to_text()?)
        })?;
        let after = fields.required("after", "a duration such as \"14d\"", |value| {
            read_duration(&value.to_text()?)
        })?;
        let keep = fields.optional("keep", |value| list_of(value, keys::kept_resources))?;
        let keep = keep.unwrap_or_default();
        let allow = fields.allowed()?;
        let kept: BTreeSet<&String> = keep.iter().map(|selector| &selector.text).collect();
        Ok(Self {
            origin: fields.origin(&format!("{:?}", (state.text(), after, kept, &allow))),
            without_classes: without_classes(&state)?,
            state,
            after,
            keep,
            allow,
        })
    }

    /// Whether `state` matches a state.
    pub fn fits(&self, state: &StateRef) -> bool {
        self.state.names_state(state)
    }

    /// Whether `state` spells a part of a preview's name. `nameless` is that preview with its name
    /// blotted out, which wildcards alone would match too.
    pub fn spells_name_of(&self, nameless: &StateRef) -> bool {
        !self.without_classes.names_state(nameless)
    }
}

fn without_classes(glob: &Glob) -> Result<Glob, Gap> {
    static ESCAPE_OR_CLASS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\\.)|\[[!^]?\]?[^\]]*\]").expect("the pattern is valid"));
    let text = ESCAPE_OR_CLASS.replace_all(glob.text(), |found: &regex::Captures<'_>| {
        found
            .get(1)
            .map_or("?", |escape| escape.as_str())
            .to_string()
    });
    Glob::new(&text)
}

/// Months and years are refused, since their lengths vary.
fn read_duration(text: &str) -> Result<SignedDuration, Gap> {
    let span = text.parse::<Span>().ok();
    let duration = span.and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    duration.filter(|it| it.is_positive()).ok_or_else(|| {
        Gap::error(format!(
            "`{text}` is not a duration such as \"14d\". The units are w, d, h, m for minutes and s."
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_positive_and_has_units_of_fixed_length() {
        let hours = |text| read_duration(text).ok().map(|it| it.as_hours());
        for (text, expected) in [("14d", 336), ("2w", 336), ("1d 12h", 36), ("120m", 2)] {
            assert_eq!(hours(text), Some(expected), "{text}");
        }
        for text in [
            "14",
            "",
            "0d",
            "-1d",
            "1mo",
            "1y",
            "soon",
            "3d ago",
            "99999999999d",
        ] {
            assert_eq!(hours(text), None, "{text}");
        }
    }
}
