//! The environment variables and feature flags under which a tree is resolved.

use super::source_map::{SOURCE_MAP_VARIABLES, SourceMap};
use crate::base::Environment;
use crate::base::paths::relative_name;
use crate::config::{NamedEnvironment, Settings};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// The variables that rename a unit's file. The second is the older spelling.
const UNIT_FILE_VARIABLES: [&str; 2] = ["TG_CONFIG", "TERRAGRUNT_CONFIG"];
const HOME_VARIABLES: [&str; 2] = ["HOME", "USERPROFILE"];

/// One set of values for all that a configuration can read from outside its files.
#[derive(Clone, Default)]
pub struct Variables {
    /// What `get_env` reads.
    pub environment: Environment,
    /// The values that replace the defaults of `feature` blocks.
    pub features: BTreeMap<String, String>,
}

impl Variables {
    fn overridden_by(&self, block: &NamedEnvironment) -> Self {
        let mut variables = self.clone();
        for (name, value) in &block.env {
            variables.environment.set(name, value);
        }
        variables.features.extend(block.features.clone());
        variables
    }
}

/// The current variables, and those of each `environment` block.
#[derive(Clone, Default)]
pub struct Environments {
    /// The variables with which tgorphan was started.
    pub current: Variables,
    /// Each block's name, and the current variables with the block's laid over them.
    pub named: Vec<(String, Variables)>,
    /// The environment variables that some block sets. These have only the blocks' values and their
    /// current one, whereas any other could have any value.
    pub listed_variables: BTreeSet<String>,
    /// The feature flags that some block sets, with the same effect.
    pub listed_features: BTreeSet<String>,
    /// The folder that `~` stands for in a path.
    pub home: Option<PathBuf>,
    /// The name that `TG_CONFIG` gives a unit's file, without its folder.
    pub unit_file: Option<String>,
    /// What applies instead in each subfolder with blocks of its own, by its path from the root.
    pub in_subfolders: BTreeMap<PathBuf, Self>,
    /// The local checkouts that `TG_SOURCE_MAP` names for the remote sources of stacks.
    pub source_map: SourceMap,
}

impl Environments {
    /// Returns a copy in which any variable or feature may have values that no block gives it.
    pub fn with_nothing_listed(&self) -> Self {
        let mut copy = self.clone();
        copy.listed_variables.clear();
        copy.listed_features.clear();
        copy
    }

    /// Returns a copy in which a block's values are the current ones, in every folder.
    pub fn entered(&self, block: &NamedEnvironment) -> Self {
        let mut copy = self.clone();
        copy.current = self.current.overridden_by(block);
        for in_subfolder in copy.in_subfolders.values_mut() {
            *in_subfolder = in_subfolder.entered(block);
        }
        copy
    }

    /// Unsets some of the current variables, in every folder. A feature is given as `feature.NAME`.
    pub(super) fn without(mut self, variables: &[&str]) -> Self {
        for each in self.in_subfolders.values_mut() {
            *each = std::mem::take(each).without(variables);
        }
        let Variables {
            environment,
            features,
        } = &mut self.current;
        environment.remove_if(|name| variables.contains(&name));
        features.retain(|name, _| !variables.contains(&format!("feature.{name}").as_str()));
        self
    }

    /// Combines the process's variables, the `--feature` flags and the `environment` blocks.
    pub fn new(
        environment: &Environment,
        features: &BTreeMap<String, String>,
        blocks: &[NamedEnvironment],
    ) -> Self {
        let mut environments = Self {
            current: Variables {
                environment: environment.clone(),
                features: features.clone(),
            },
            home: environment.first(&HOME_VARIABLES).map(PathBuf::from),
            unit_file: renamed_unit_file(environment),
            source_map: SourceMap::parse(environment.first(&SOURCE_MAP_VARIABLES).unwrap_or("")),
            ..Self::default()
        };
        for block in blocks {
            environments.add_block(block);
        }
        environments
    }

    /// Does what [`Self::new`] does for each folder of the tree at `root` that has blocks.
    pub fn of_tree(
        environment: &Environment,
        features: &BTreeMap<String, String>,
        settings: &Settings,
        root: &Path,
    ) -> Self {
        let in_folder =
            |folder| Self::new(environment, features, &settings.environments_in(folder));
        let mut environments = in_folder(root);
        for folder in settings.subfolders_with_environments() {
            let path = relative_name(root, folder).into();
            environments.in_subfolders.insert(path, in_folder(folder));
        }
        environments
    }

    fn add_block(&mut self, block: &NamedEnvironment) {
        let variables = self.current.overridden_by(block);
        self.named.push((block.name.clone(), variables));
        self.listed_variables.extend(block.env.keys().cloned());
        self.listed_features.extend(block.features.keys().cloned());
    }

    /// Returns the environments of the units that are declared in a folder of the tree at `root`.
    pub fn in_folder(&self, root: &Path, folder: &Path) -> &Self {
        let Ok(below_root) = folder.strip_prefix(root) else {
            return self;
        };
        let mut nearest_first = below_root.ancestors();
        let nearest = nearest_first.find_map(|above| self.in_subfolders.get(above));
        nearest.unwrap_or(self)
    }

    /// Whether Terragrunt would search linked folders, which it does only as an experiment.
    pub fn follows_linked_folders(&self) -> bool {
        let experiments = self.current.environment.get("TG_EXPERIMENT");
        experiments.is_some_and(|names| names.contains("symlinks"))
    }
}

fn renamed_unit_file(environment: &Environment) -> Option<String> {
    let path = environment.first(&UNIT_FILE_VARIABLES)?;
    let file_name = path.rsplit(['/', '\\']).next()?;
    Some(file_name.into())
}
