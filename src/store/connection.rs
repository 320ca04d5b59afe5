//! A unit's way to its bucket.

use super::error::{StoreError, StoreResult};
use crate::backend::{BackendSettings, Setting};
use crate::base::Environment;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What the unit with some backend settings is to the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Live,
    /// Only history has it.
    Former,
    /// It owns states and is no unit of ours, as a plain root is.
    Outsider,
}

/// The backend settings of one unit. They may hold secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Connection {
    pub settings: BackendSettings,
    /// The unit's folder, where the settings' relative file names start.
    pub folder: PathBuf,
}

impl Connection {
    /// Returns the text of an argument, unless it is not set or could not be worked out.
    pub(super) fn argument(&self, name: &str) -> Option<&str> {
        self.settings.get(name)?.text()
    }

    /// Returns the texts of an argument that is a list. One text counts as a list of one.
    pub(super) fn list(&self, name: &str) -> Vec<String> {
        match self.settings.get(name) {
            Some(Setting::List(texts)) => texts.clone(),
            Some(Setting::Text(text)) => vec![text.clone()],
            Some(Setting::Map(_) | Setting::Unknown(_)) | None => Vec::new(),
        }
    }

    /// Returns the known entries of an argument that is a map of texts.
    pub(super) fn map(&self, name: &str) -> BTreeMap<String, String> {
        let Some(Setting::Map(fields)) = self.settings.get(name) else {
            return BTreeMap::new();
        };
        let fields = fields.iter();
        fields
            .filter_map(|(name, value)| Some((name.clone(), value.text()?.into())))
            .collect()
    }

    /// Whether an argument, or else the first of its variables, is true. It is `None` if none is set.
    pub(super) fn flag(
        &self,
        name: &str,
        variables: &[&str],
        environment: &Environment,
    ) -> Option<bool> {
        let text = self.argument_or_variable(name, variables, environment)?;
        Some(text == "1" || text.eq_ignore_ascii_case("true"))
    }

    /// Fails if an argument is set to something that could not be worked out. It is for those that
    /// cannot be passed over without reaching another place than the engine does.
    pub(super) fn require_known(&self, name: &str) -> StoreResult<()> {
        match self.settings.get(name) {
            Some(Setting::Unknown(why)) => Err(StoreError::other(format!(
                "the backend's `{name}` is not known, because {why}"
            ))),
            _ => Ok(()),
        }
    }

    /// Gives an argument that names a file its whole path, for an engine in another folder.
    pub(super) fn anchor_file(&self, setting: &mut Setting, environment: &Environment) {
        if let Setting::Text(name) = setting
            && let Ok(file) = dunce::canonicalize(self.find_file(name, environment))
        {
            *name = file.to_string_lossy().into_owned();
        }
    }

    /// Returns an argument, or else the first of its variables that is set, as the engines do.
    pub(super) fn argument_or_variable<'a>(
        &'a self,
        name: &str,
        variables: &[&str],
        environment: &'a Environment,
    ) -> Option<&'a str> {
        self.argument(name).or_else(|| environment.first(variables))
    }

    /// Finds a file that a setting names: in the home folder, beside the unit, or as it is given.
    pub(super) fn find_file(&self, name: &str, environment: &Environment) -> PathBuf {
        if let Some(rest) = name.strip_prefix("~/")
            && let Some(home) = environment.first(&["HOME", "USERPROFILE"])
        {
            return Path::new(home).join(rest);
        }
        let beside_unit = self.folder.join(name);
        if beside_unit.exists() {
            beside_unit
        } else {
            name.into()
        }
    }

    /// Says which arguments were passed over because they could not be worked out, and why.
    pub(super) fn unused_arguments(&self) -> impl Iterator<Item = String> {
        let arguments = self.settings.arguments.iter();
        arguments.filter_map(|(name, setting)| {
            let why = setting.why_unknown()?;
            Some(format!(
                "the backend's `{name}` was not used, because {why}"
            ))
        })
    }
}
