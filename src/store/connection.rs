//! A unit's way to its bucket.

use crate::backend::{BackendSettings, Setting};
use crate::base::Environment;
use std::path::{Path, PathBuf};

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
        match self.settings.arguments.get(name)? {
            Setting::Text(text) => Some(text),
            Setting::List(_) | Setting::Unknown(_) => None,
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
        arguments.filter_map(|(name, setting)| match setting {
            Setting::Unknown(why) => Some(format!(
                "the backend's `{name}` was not used, because {why}"
            )),
            Setting::Text(_) | Setting::List(_) => None,
        })
    }
}
