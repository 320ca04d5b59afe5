//! What the configuration file says, and the questions that it answers.

use super::environment::NamedEnvironment;
use super::file::{ConfigBlock, ConfigFile, explain_mistake};
use super::glob::Glob;
use super::keys::{self, list_of};
use crate::backend::{Address, Bucket, StateRef};
use crate::base::Result;
use crate::base::paths::relative_name;
use crate::hcl::{Gap, Value};
use crate::tfstate::Selector;
use std::path::{Path, PathBuf};

/// The contents of `.tgorphan.hcl`. The default is what applies where there is no such file.
#[derive(Default)]
pub struct Settings {
    /// The folder of the file, if there is one.
    pub folder: Option<PathBuf>,
    ignore_states: Vec<Glob>,
    ignore_units: Vec<Glob>,
    /// The folders of other trees whose units own states too, as canonical paths.
    pub other_trees: Vec<PathBuf>,
    /// The buckets to scan whole, besides those that the units name.
    pub buckets: Vec<Bucket>,
    /// The resources that are never destroyed, in any module of any unit.
    pub keep: Vec<Selector>,
    /// The folder for backups. With none, each goes to its state's own bucket.
    pub backups: Option<Address>,
    /// The `environment` blocks, in the order in which they are written. Their names differ.
    pub environments: Vec<NamedEnvironment>,
}

impl Settings {
    /// Reads the nearest file at or above a folder, or returns the defaults if there is none.
    ///
    /// It fails at the first mistake in the file, and an unknown key is a mistake.
    pub fn find(start: &Path) -> Result<Self> {
        let Some(path) = ConfigFile::nearest(start) else {
            return Ok(Self::default());
        };
        ConfigFile::open(&path)
            .and_then(|file| Self::read(&file))
            .map_err(|mistake| explain_mistake(&mistake, &path, start))
    }

    fn read(file: &ConfigFile) -> Result<Self, Gap> {
        let mut settings = Self {
            folder: Some(file.folder().into()),
            ..Self::default()
        };
        for attribute in file.attributes() {
            let value = attribute.value()?;
            settings
                .set(attribute.key(), &value, file.folder())
                .map_err(|gap| gap.at(|| attribute.place()))?;
        }
        for block in file.blocks() {
            settings
                .add_block(&block)
                .map_err(|gap| gap.at(|| block.place()))?;
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Value, folder: &Path) -> Result<(), Gap> {
        match key {
            "ignore_states" => self.ignore_states = list_of(value, keys::state_glob)?,
            "ignore_units" => self.ignore_units = list_of(value, Glob::new)?,
            "other_trees" => {
                self.other_trees = list_of(value, |path| keys::other_tree(folder, path))?;
            }
            "buckets" => self.buckets = list_of(value, keys::bucket)?,
            "keep" => self.keep = list_of(value, keys::kept_resources)?,
            "backups" => self.backups = Some(keys::address(&value.to_text()?)?),
            _ => return Err(keys::unknown(key)),
        }
        Ok(())
    }

    fn add_block(&mut self, block: &ConfigBlock<'_>) -> Result<(), Gap> {
        match block.kind() {
            "environment" => self.add_environment(NamedEnvironment::read(block)?),
            other => Err(keys::unknown(other)),
        }
    }

    fn add_environment(&mut self, environment: NamedEnvironment) -> Result<(), Gap> {
        let name = &environment.name;
        if self.environments.iter().any(|other| other.name == *name) {
            return Err(Gap::error(format!(
                "there are two environments named `{name}`"
            )));
        }
        self.environments.push(environment);
        Ok(())
    }

    /// Whether `ignore_units` names a folder, which is given as an absolute path.
    pub fn ignores_folder(&self, unit_folder: &Path) -> bool {
        let Some(own_folder) = &self.folder else {
            return false;
        };
        // Every unit asks, so the relative path is not worked out for nothing.
        if self.ignore_units.is_empty() {
            return false;
        }
        let path = relative_name(own_folder, unit_folder);
        self.ignore_units
            .iter()
            .any(|glob| glob.matches(&path) || glob.covers_folder(&path))
    }

    /// Whether `ignore_states` matches a state's address, or spells out its unit's key.
    pub fn ignores_state(&self, state: &StateRef) -> bool {
        let address = &state.address;
        // A unit's key stands for all its workspaces, as it does for `--unit`.
        let key = state.spelled_key();
        let group = address.bucket.object(key.trim_end_matches('/'));
        self.ignore_states
            .iter()
            .any(|glob| glob.matches(&address.url()) || glob.is_spelled(&group.url()))
    }

    /// Whether `ignore_states` covers a whole bucket, which then need not be listed.
    pub fn ignores_bucket(&self, bucket: &Bucket) -> bool {
        let url = bucket.url();
        // To a glob such as `s3://**`, the scheme is a folder named `s3:/` that holds every bucket.
        let scheme_folder = format!("{}:/", bucket.scheme.name());
        self.ignore_states
            .iter()
            .any(|glob| glob.covers_folder(&url) || glob.covers_folder(&scheme_folder))
    }
}
