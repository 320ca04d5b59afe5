//! What a branch holds: units, and the resources that each of them declares.

use super::catalog::{Module, PREFIXES};

/// A top-level folder, which deploys to a project of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Environment {
    Dev,
    Prod,
}

impl Environment {
    pub const ALL: [Self; 2] = [Self::Dev, Self::Prod];

    /// Returns the environment that this one's units are copied to.
    pub fn other(self) -> Self {
        match self {
            Self::Dev => Self::Prod,
            Self::Prod => Self::Dev,
        }
    }
}

/// Something that a team wants to exist. No two are ever given the same name in an environment, so
/// this is the identity that lasts through every rename, split and merge.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub environment: Environment,
    pub kind: &'static str,
    pub name: String,
}

/// Where a unit's Terraform code comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The unit names a version of a module in another repository.
    Remote,
    /// The unit names a module in this repository.
    Local,
    /// A file that the unit includes names the module.
    SharedFile,
    /// The unit's folder has the resource blocks themselves.
    Inline,
    /// The unit is a block of its environment's stack file.
    Stack,
}

/// A unit as one commit has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub environment: Environment,
    /// Its path within the environment, or within the stack.
    pub folder: String,
    pub module: &'static Module,
    pub source: Source,
    pub version: usize,
    /// The first word of the names that its resources are given.
    pub service: &'static str,
    /// The value of its `component` label.
    pub label: String,
    /// The HCL value of each of the module's settings.
    pub settings: Vec<&'static str>,
    pub resources: Vec<Resource>,
    /// Whether it was copied to its new folder, and only waits to be removed from this one.
    pub is_leaving: bool,
}

impl Unit {
    /// Returns the folder that Terragrunt runs it in, from the repository's root.
    pub fn path(&self) -> String {
        match self.source {
            Source::Stack => format!("{}/.terragrunt-stack/{}", self.environment, self.folder),
            _ => format!("{}/{}", self.environment, self.folder),
        }
    }

    /// Returns the folder above it within the environment, which may be empty.
    pub fn group(&self) -> &str {
        self.folder.rsplit_once('/').map_or("", |(group, _)| group)
    }

    /// Returns the last part of its folder.
    pub fn name(&self) -> &str {
        self.folder.rsplit('/').next().unwrap()
    }
}

/// All that one commit holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub prefix: &'static str,
    /// The folder that holds the local modules.
    pub modules_folder: &'static str,
    pub units: Vec<Unit>,
}

impl Tree {
    /// Returns a tree with no units.
    pub fn new() -> Self {
        Self {
            prefix: PREFIXES[0],
            modules_folder: "modules",
            units: Vec::new(),
        }
    }

    /// Returns the name of a unit's state in the bucket.
    pub fn object_of(&self, unit: &Unit) -> String {
        format!("{}/{}/default.tfstate", self.prefix, unit.path())
    }

    /// Whether any unit declares the resource.
    pub fn declares(&self, resource: &Resource) -> bool {
        let mut units = self.units.iter();
        units.any(|unit| unit.resources.contains(resource))
    }
}

/// Puts a name in a group, which may be empty.
pub fn folder_in(group: &str, name: &str) -> String {
    if group.is_empty() {
        name.into()
    } else {
        format!("{group}/{name}")
    }
}
