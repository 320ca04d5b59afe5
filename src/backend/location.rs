//! From a backend's arguments to the state of its default workspace.

use super::address::{Address, Bucket};
use super::layout::Layout;
use super::naming::DEFAULT_WORKSPACE;
use super::pattern::Pattern;
use super::settings::BackendSettings;
use super::state::StateRef;
use crate::hcl::{Gap, Problem, Value};

/// What is known of where a unit keeps its state.
#[derive(Clone, Debug)]
pub enum Location {
    /// This is the state of its default workspace.
    Known(StateRef),
    /// The unit keeps its state in its working folder.
    NoBackend,
    /// The unit uses this kind of backend, such as `http`, which has no addresses here.
    Unsupported(String),
    /// The pattern is `None` when not even the kind of backend is known.
    Unresolved(Problem, Option<Pattern>),
}

impl Location {
    /// Works out where a backend block keeps its state, and how it gets there.
    ///
    /// `argument` gives the block's arguments that are set and not null.
    pub fn of(kind: &str, argument: impl Fn(&str) -> Option<Value>) -> (Self, BackendSettings) {
        let Some(layout) = Layout::of_kind(kind) else {
            return (Self::Unsupported(kind.into()), BackendSettings::default());
        };
        let layout = layout.configured(&argument);
        let names = layout.arguments();
        let mut parts = AddressParts { kind, gap: None };
        let bucket_parts: Vec<String> = names
            .bucket
            .iter()
            .map(|name| parts.text(name, argument(name), None))
            .collect();
        let key = layout.key_for(&parts.text(names.key, argument(names.key), names.default_key));

        let bucket = Bucket {
            scheme: layout.scheme(),
            name: bucket_parts.join("/"),
        };
        let state = StateRef::new(bucket, layout, &key, DEFAULT_WORKSPACE);
        let location = match parts.gap {
            None => Self::Known(state),
            Some(gap) => Self::Unresolved(gap.problem().clone(), Some(Pattern::new(state))),
        };
        let mut settings = BackendSettings::default();
        for access in names.access {
            settings.read(access, &argument);
        }
        (location, settings)
    }

    /// Returns the state of the default workspace, if it is known.
    pub fn state(&self) -> Option<&StateRef> {
        match self {
            Self::Known(state) => Some(state),
            Self::NoBackend | Self::Unsupported(_) | Self::Unresolved(..) => None,
        }
    }

    /// Returns the address of the default workspace, if it is known.
    pub fn address(&self) -> Option<&Address> {
        self.state().map(|state| &state.address)
    }

    /// Returns that address as far as it is known, with holes for the rest.
    pub fn known_part(&self) -> Option<&Address> {
        match self {
            Self::Unresolved(_, pattern) => pattern.as_ref().map(Pattern::address),
            Self::Known(_) | Self::NoBackend | Self::Unsupported(_) => self.address(),
        }
    }
}

/// Reads the arguments that make up an address, and remembers the worst gap among them.
struct AddressParts<'a> {
    kind: &'a str,
    gap: Option<Gap>,
}

impl AddressParts<'_> {
    /// Returns an argument's text, with holes where it is not known. An argument with no default
    /// must be set and not empty.
    fn text(&mut self, name: &str, value: Option<Value>, default: Option<&str>) -> String {
        let missing = || Gap::error(format!("the {} backend has no `{name}`", self.kind));
        let gap = match (value.map(|value| value.to_text()), default) {
            (None, Some(default)) => return default.into(),
            (None, None) => missing(),
            (Some(Ok(text)), None) if text.is_empty() => missing(),
            (Some(Ok(text)), _) => return text.to_string(),
            (Some(Err(gap)), _) => gap,
        };
        let shape = gap.shape().to_string();
        self.gap = Some(match self.gap.take() {
            Some(earlier) => earlier.or_worse(gap),
            None => gap,
        });
        shape
    }
}
