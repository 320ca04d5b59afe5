//! What one configuration file says.

use super::blocks::Blocks;
use super::environment::NamedEnvironment;
use super::file::{ConfigAttribute, ConfigBlock, ConfigFile};
use super::glob::Glob;
use super::keys::{self, list_of};
use crate::backend::{Address, Bucket};
use crate::hcl::{Gap, Value};
use crate::tfstate::Selector;
use std::path::{Path, PathBuf};

/// The keys that hold a change back, and that therefore count in other commits too.
const SAFEGUARD_KEYS: [&str; 3] = ["keep", "branches", "require_merged"];

/// How much of a file is read.
#[derive(Clone, Copy)]
pub enum Reading {
    /// All of it, and an unknown key or block is a mistake.
    Whole,
    /// Only [`SAFEGUARD_KEYS`]. Another commit's file may be written for another release, and may
    /// name trees that are not on this machine.
    Safeguards,
    /// Only `keep`, `ignore_states` and the `environment` blocks, for the units of an old commit.
    AboutUnits,
}

/// The contents of one folder's `.tgorphan.hcl`. The fields are named after its keys.
#[derive(Default)]
pub struct FolderSettings {
    /// The absolute path of the folder that holds the file.
    pub folder: PathBuf,
    pub ignore_states: Vec<Glob>,
    pub ignore_units: Vec<Glob>,
    /// These are canonical paths.
    pub other_trees: Vec<PathBuf>,
    pub buckets: Vec<Bucket>,
    pub shared_buckets: Vec<Bucket>,
    pub keep: Vec<Selector>,
    pub backups: Option<Address>,
    /// An empty list says that no branch is deployed, whereas `None` says nothing.
    pub branches: Option<Vec<Glob>>,
    pub require_merged: bool,
    /// They are in the order in which they are written, and their names differ.
    pub environments: Vec<NamedEnvironment>,
    pub blocks: Blocks,
}

impl FolderSettings {
    /// Reads a file's declarations, and fails at the first mistake. `root` is the tree's.
    pub fn read(file: &ConfigFile, root: &Path, reading: Reading) -> Result<Self, Gap> {
        let mut settings = Self {
            folder: file.folder().into(),
            ..Self::default()
        };
        match reading {
            Reading::Whole => {
                for attribute in file.attributes() {
                    settings.add_attribute(&attribute)?;
                }
                for block in file.blocks() {
                    settings
                        .add_block(&block, root)
                        .map_err(|gap| gap.at(|| block.place()))?;
                }
            }
            Reading::Safeguards => {
                for attribute in file.attributes() {
                    if SAFEGUARD_KEYS.contains(&attribute.key()) {
                        settings.add_attribute(&attribute)?;
                    }
                }
            }
            Reading::AboutUnits => {
                for attribute in file.attributes() {
                    if matches!(attribute.key(), "keep" | "ignore_states") {
                        settings.add_attribute(&attribute)?;
                    }
                }
                for block in file.blocks().filter(|it| it.kind() == "environment") {
                    settings.add_block(&block, root)?;
                }
            }
        }
        Ok(settings)
    }

    /// Whether a folder is the file's own, or lies below that.
    pub fn covers(&self, folder: &Path) -> bool {
        folder.starts_with(&self.folder)
    }

    fn add_attribute(&mut self, attribute: &ConfigAttribute<'_>) -> Result<(), Gap> {
        let value = attribute.value()?;
        self.set(attribute.key(), &value)
            .map_err(|gap| gap.at(|| attribute.place()))
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), Gap> {
        match key {
            "ignore_states" => self.ignore_states = list_of(value, keys::state_glob)?,
            "ignore_units" => self.ignore_units = list_of(value, Glob::new)?,
            "other_trees" => {
                self.other_trees = list_of(value, |path| keys::other_tree(&self.folder, path))?;
            }
            "buckets" => self.buckets = list_of(value, keys::bucket)?,
            "shared_buckets" => self.shared_buckets = list_of(value, keys::bucket)?,
            "keep" => self.keep = list_of(value, keys::kept_resources)?,
            "backups" => self.backups = Some(keys::address(&value.to_text()?)?),
            "branches" => self.branches = Some(list_of(value, Glob::new)?),
            "require_merged" => self.require_merged = value.to_bool()?,
            _ => return Err(keys::unknown(key)),
        }
        Ok(())
    }

    fn add_block(&mut self, block: &ConfigBlock<'_>, root: &Path) -> Result<(), Gap> {
        match block.kind() {
            "environment" => self.add_environment(NamedEnvironment::read(block)?),
            _ => self.blocks.add(block, root),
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
}
