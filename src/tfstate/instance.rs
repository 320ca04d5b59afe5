//! One resource instance in a state.

use serde_json::Value as Json;
use std::sync::Arc;

/// Providers whose identifiers are constants, hashes or small numbers, and so match by accident.
const ACCIDENTAL_IDS: [&str; 3] = ["random_", "time_", "local_"];

#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// As the engines print it: `module.m["a"].type.name[0]`.
    pub address: String,
    pub kind: Arc<str>,
    pub provider: Arc<str>,
    /// `id`, `self_link` and `arn`.
    pub ids: [Option<Box<str>>; 3],
    /// It is an old object that waits to be deleted, beside the current one at this address.
    pub deposed: bool,
    /// Kept only by [`Detail::Full`](super::Detail), as is `dependencies`.
    pub attributes: Option<Box<Json>>,
    /// Resources, with no index at any level.
    pub dependencies: Vec<String>,
}

/// Equal for two instances that track the same real resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity<'a> {
    pub kind: &'a str,
    pub id: &'a str,
    /// Set where the identifier means something only within one lineage.
    pub lineage: Option<&'a str>,
}

impl Instance {
    pub fn identities<'a>(&'a self, lineage: &'a str) -> impl Iterator<Item = Identity<'a>> {
        let lineage = ACCIDENTAL_IDS
            .iter()
            .any(|prefix| self.kind.starts_with(prefix))
            .then_some(lineage);
        self.ids.iter().flatten().map(move |id| Identity {
            kind: &self.kind,
            id,
            lineage,
        })
    }

    pub fn has_identity(&self) -> bool {
        self.ids.iter().any(Option::is_some)
    }

    pub fn attribute(&self, name: &str) -> Option<&Json> {
        self.attributes.as_ref()?.get(name)
    }

    /// Whether the two lie in different instances of one module call.
    pub fn is_in_sibling_module_of(&self, other: &Self) -> bool {
        let (own, theirs) = (steps(&self.address), steps(&other.address));
        let calls = own.chunks_exact(2).zip(theirs.chunks_exact(2));
        let mut shared =
            calls.take_while(|(a, b)| a[0].0 == "module" && b[0].0 == "module" && a[1].0 == b[1].0);
        shared.any(|(a, b)| a[1].1 != b[1].1)
    }

    /// The address with no index at any level, as `dependencies` spell it.
    pub fn resource(&self) -> String {
        steps(&self.address)
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(".")
    }
}

/// The dotted parts of an address, each with its bracketed index or an empty string.
pub fn steps(address: &str) -> Vec<(&str, &str)> {
    let (mut found, mut start, mut quoted, mut escaped) = (Vec::new(), 0, false, false);
    for (at, c) in address.char_indices().chain([(address.len(), '.')]) {
        match c {
            '.' if !quoted || at == address.len() => {
                let step = &address[start..at];
                found.push(step.split_at(step.find('[').unwrap_or(step.len())));
                start = at + 1;
            }
            '"' if !escaped => quoted = !quoted,
            _ => {}
        }
        escaped = c == '\\' && !escaped;
    }
    found
}

/// A provider configuration as a state names it: `module.x.provider["host/space/type"].alias["key"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderRef {
    pub modules: Vec<String>,
    pub source: String,
    pub alias: Option<String>,
    /// OpenTofu's `for_each` key.
    pub key: Option<String>,
}

impl ProviderRef {
    pub fn parse(text: &str) -> Option<Self> {
        let index = |bracketed: &str| {
            serde_json::from_str::<[String; 1]>(bracketed)
                .ok()
                .map(|[key]| key)
        };
        let steps = steps(text);
        let mut rest = &steps[..];
        let mut modules = Vec::new();
        while let [("module", ""), (name, ""), tail @ ..] = rest {
            modules.push(name.to_string());
            rest = tail;
        }
        let (source, alias) = match rest {
            [("provider", source)] => (source, None),
            [("provider", source), alias] => (source, Some(alias)),
            _ => return None,
        };
        let (alias, key) = (
            alias.map(|(name, _)| name.to_string()),
            alias.and_then(|(_, key)| index(key)),
        );
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        let parsed = Self {
            modules,
            source: index(source)?,
            alias,
            key,
        };
        // These names are written into generated files and folder names.
        let plain = parsed
            .modules
            .iter()
            .chain(&parsed.alias)
            .all(|name| is_name(name))
            && is_name(parsed.type_name());
        plain.then_some(parsed)
    }

    pub fn type_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_built_in(&self) -> bool {
        self.source.starts_with("terraform.io/builtin/")
    }
}
