//! The blocks that speak for orphans, and how each is read.

use super::fields::Fields;
use super::origin::Origin;
use super::source::Source;
use crate::backend::{Address, StateRef};
use crate::config::file::ConfigBlock;
use crate::config::glob::Glob;
use crate::config::guard::Guard;
use crate::config::keys::{self, list_of};
use crate::hcl::{Gap, Value};
use crate::tfstate::Selector;
use jiff::civil::Date;
use std::collections::BTreeSet;
use std::path::Path;

/// A `moved` block: the states of `from` now belong to `to`.
#[derive(Debug)]
pub struct Moved {
    pub origin: Origin,
    pub from: Source,
    /// A unit or a folder, from the tree's root. A later block may lead on from there.
    pub to: String,
    /// The resources to move. With none, whole states are moved.
    pub only: Vec<Selector>,
    /// Whether the destination is first planned against the state that it would get.
    pub verify: bool,
    pub allow: Vec<Guard>,
}

impl Moved {
    pub(super) fn read(block: &ConfigBlock<'_>, root: &Path) -> Result<Self, Gap> {
        let fields = Fields::new(block, root, &["from", "to", "only", "verify", "allow"])?;
        let from = fields.source()?;
        let to = fields.destination()?;
        let only = fields.optional("only", moved_resources)?;
        let only = only.unwrap_or_default();
        let verify = fields.optional("verify", Value::to_bool)? == Some(true);
        let allow = fields.allowed()?;
        if !only.is_empty() && from.path() == Some(&to) {
            return Err(Gap::error("with `only`, `from` and `to` must differ"));
        }
        let meaning = format!("{:?}", (&from, &to, texts(&only), verify, &allow));
        Ok(Self {
            origin: fields.origin(&meaning),
            from,
            to,
            only,
            verify,
            allow,
        })
    }

    /// Whether it moves only some resources.
    pub fn is_partial(&self) -> bool {
        !self.only.is_empty()
    }

    /// Whether it is for units that have kept their paths and changed their addresses.
    pub fn keeps_path(&self) -> bool {
        self.from.path() == Some(&self.to)
    }

    /// Whether `only` selects the instance at an address.
    pub fn selects(&self, address: &str) -> bool {
        self.only.iter().any(|selector| selector.selects(address))
    }
}

/// A `removed` block: the states of `from` are to go.
#[derive(Debug)]
pub struct Removed {
    pub origin: Origin,
    pub from: Source,
    /// Whether the resources go too. Otherwise they are forgotten, and left running.
    pub destroy: bool,
    /// The resources that a destroy leaves running. They are read as the `keep` setting is.
    pub keep: Vec<Selector>,
    pub allow: Vec<Guard>,
}

impl Removed {
    pub(super) fn read(block: &ConfigBlock<'_>, root: &Path) -> Result<Self, Gap> {
        let fields = Fields::new(block, root, &["from", "destroy", "keep", "allow"])?;
        let from = fields.source()?;
        let choice = "true destroys the resources, and false leaves them running";
        let destroy = fields.required("destroy", choice, Value::to_bool)?;
        let keep = fields.optional("keep", |value| list_of(value, keys::kept_resources))?;
        let keep = keep.unwrap_or_default();
        let allow = fields.allowed()?;
        if !destroy && !keep.is_empty() {
            return Err(Gap::error(
                "`keep` needs `destroy = true`. With `destroy = false`, everything is left running.",
            ));
        }
        let meaning = format!("{:?}", (&from, destroy, texts(&keep), &allow));
        Ok(Self {
            origin: fields.origin(&meaning),
            from,
            destroy,
            keep,
            allow,
        })
    }
}

/// An `acknowledged` block: some orphans are known, and may wait.
#[derive(Debug)]
pub struct Acknowledged {
    pub origin: Origin,
    state: States,
    /// Why they wait, as raw text.
    pub reason: String,
    /// The first day, in UTC, on which they count again.
    pub until: Date,
}

impl Acknowledged {
    pub(super) fn read(block: &ConfigBlock<'_>, root: &Path) -> Result<Self, Gap> {
        let fields = Fields::new(block, root, &["state", "reason", "until"])?;
        let (written, state) = fields.required("state", "an address or a glob", |value| {
            let text = value.to_text()?;
            Ok((text.clone(), States::read(&text)?))
        })?;
        let reason = fields.required("reason", "why the orphans may wait", |value| {
            let text = value.to_text()?;
            if text.trim().is_empty() {
                return Err(Gap::error("the reason is empty"));
            }
            Ok(text.trim().to_string())
        })?;
        let until = fields.required("until", "a day such as \"2027-03-01\"", |value| {
            Self::read_day(&value.to_text()?).map_err(Gap::error)
        })?;
        Ok(Self {
            origin: fields.origin(&format!("{:?}", (written, &reason, until))),
            state,
            reason,
            until,
        })
    }

    /// Reads the value of `until`. It fails unless that is a day of the calendar, as `YYYY-MM-DD`.
    pub fn read_day(text: &str) -> Result<Date, String> {
        let day = text.parse().ok();
        day.filter(|day: &Date| day.to_string() == text)
            .ok_or_else(|| format!("`{text}` is not a day such as \"2027-03-01\""))
    }

    /// Whether `state` matches a state's address, or spells out its unit's key.
    pub fn names(&self, state: &StateRef) -> bool {
        match &self.state {
            States::At(address) => address.is_address_of(state),
            States::Matching(glob) => glob.names_state(state),
        }
    }
}

/// The value of `state`. A file may have thousands of plain addresses, and every command reads it,
/// so those are not compiled as globs.
#[derive(Debug)]
enum States {
    At(Source),
    Matching(Box<Glob>),
}

impl States {
    fn read(text: &str) -> Result<Self, Gap> {
        let is_plain =
            globset::escape(text) == text && !text.contains('\\') && !text.ends_with('/');
        let address = Address::parse(text).filter(|it| is_plain && !it.object.is_empty());
        Ok(match address {
            Some(address) => Self::At(Source::Address(address)),
            None => Self::Matching(keys::state_glob(text)?.into()),
        })
    }
}

/// An empty list must not pass for the absence of `only`, which would move everything.
fn moved_resources(list: &Value) -> Result<Vec<Selector>, Gap> {
    let selector = |text: &str| Selector::new(text).map_err(|error| Gap::error(error.to_string()));
    let selectors = list_of(list, selector)?;
    if selectors.is_empty() {
        return Err(Gap::error(
            "`only` is empty. Leave it out to move the whole state.",
        ));
    }
    Ok(selectors)
}

fn texts(selectors: &[Selector]) -> BTreeSet<&str> {
    selectors.iter().map(|each| each.text.as_str()).collect()
}
