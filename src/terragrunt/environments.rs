//! The environment variables and feature flags under which a tree is resolved.

use crate::base::Environment;
use crate::config::NamedEnvironment;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

const CONFIG_VARIABLES: [&str; 2] = ["TG_CONFIG", "TERRAGRUNT_CONFIG"];

#[derive(Clone, Default)]
pub struct Variables {
    pub environment: Environment,
    pub features: BTreeMap<String, String>,
}

/// The current values, and those of each `environment` block.
#[derive(Clone, Default)]
pub struct Environments {
    pub current: Variables,
    pub named: Vec<(String, Variables)>,
    /// Set by some block, so they take no values but those and the current one.
    pub listed_variables: BTreeSet<String>,
    pub listed_features: BTreeSet<String>,
    pub home: Option<PathBuf>,
    /// What `TG_CONFIG` calls a unit's file.
    pub unit_file: Option<String>,
}

impl Environments {
    pub fn new(
        environment: &Environment,
        features: &BTreeMap<String, String>,
        blocks: &[NamedEnvironment],
    ) -> Self {
        let current = Variables {
            environment: environment.clone(),
            features: features.clone(),
        };
        let named = blocks.iter().map(|block| {
            let mut variables = current.clone();
            block
                .env
                .iter()
                .for_each(|(name, value)| variables.environment.set(name, value));
            variables.features.extend(block.features.clone());
            (block.name.clone(), variables)
        });
        let unit_file = environment
            .first(&CONFIG_VARIABLES)
            .and_then(|path| path.rsplit(['/', '\\']).next());
        Self {
            named: named.collect(),
            listed_variables: blocks
                .iter()
                .flat_map(|block| block.env.keys().cloned())
                .collect(),
            listed_features: blocks
                .iter()
                .flat_map(|block| block.features.keys().cloned())
                .collect(),
            home: environment
                .first(&["HOME", "USERPROFILE"])
                .map(PathBuf::from),
            unit_file: unit_file.map(String::from),
            current,
        }
    }
}
