//! `environment` blocks.

use super::aws_identity::AwsVariable;
use super::file::ConfigBlock;
use super::keys;
use crate::hcl::{Gap, Value};
use std::collections::BTreeMap;

/// One `environment` block: the values with which the tree is resolved once more.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NamedEnvironment {
    /// The block's label.
    pub name: String,
    /// The environment variables that it sets, and each [`AwsVariable`] by its name.
    pub env: BTreeMap<String, String>,
    /// The feature flags that it sets, spelled as they would be for `--feature`.
    pub features: BTreeMap<String, String>,
}

impl NamedEnvironment {
    /// Reads a block. It fails unless that has one label, and only the keys that it takes.
    pub(super) fn read(block: &ConfigBlock<'_>) -> Result<Self, Gap> {
        let name = match block.labels() {
            [name] if !block.holds_blocks() => name,
            _ => {
                return Err(Gap::error(
                    "an environment block takes one name, and holds no blocks",
                ));
            }
        };
        let mut environment = Self {
            name: name.clone(),
            ..Self::default()
        };
        for attribute in block.attributes() {
            let value = attribute.value()?;
            environment
                .set(attribute.key(), &value)
                .map_err(|gap| gap.at(|| attribute.place()))?;
        }
        Ok(environment)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), Gap> {
        if let Some(variable) = AwsVariable::with_key(key) {
            self.env
                .insert(variable.name(), value.to_text()?.to_string());
            return Ok(());
        }
        let values = match key {
            "env" => &mut self.env,
            "features" => &mut self.features,
            _ => return Err(keys::unknown(key)),
        };
        for (name, value) in value.fields()? {
            values.insert(name.to_string(), value.to_text()?.to_string());
        }
        Ok(())
    }

    /// Sets an environment variable, or a feature that is given as `feature.NAME`.
    pub fn set_variable(&mut self, variable: &str, value: &str) {
        match variable.strip_prefix("feature.") {
            Some(feature) => self.features.insert(feature.into(), value.into()),
            None => self.env.insert(variable.into(), value.into()),
        };
    }

    /// Returns this block with the values of one from a file further down laid over its own.
    fn overridden_by(&self, inner: &Self) -> Self {
        let mut merged = self.clone();
        merged.env.extend(inner.env.clone());
        merged.features.extend(inner.features.clone());
        merged
    }

    /// Whether it gives a value to a variable or a feature that `other` leaves alone.
    fn sets_more_than(&self, other: &Self) -> bool {
        let mut variables = self.env.keys();
        let mut features = self.features.keys();
        variables.any(|name| !other.env.contains_key(name))
            || features.any(|name| !other.features.contains_key(name))
    }
}

/// Adds the blocks of one file to those of the files above it.
///
/// A block with the name of an outer one is laid over it. Any other is added, both alone and laid
/// over each outer block that sets something else. If the root lists the stages and a subfolder
/// lists the regions, the state of a stage in a region would otherwise have no owner.
pub(super) fn add_inner_blocks(blocks: &mut Vec<NamedEnvironment>, inner: &[NamedEnvironment]) {
    let mut with_new_names = Vec::new();
    for block in inner {
        match blocks.iter_mut().find(|outer| outer.name == block.name) {
            Some(outer) => *outer = outer.overridden_by(block),
            None => with_new_names.push(block),
        }
    }

    let mut added = Vec::new();
    for block in with_new_names {
        added.push(block.clone());
        for outer in blocks.iter().filter(|outer| outer.sets_more_than(block)) {
            added.push(NamedEnvironment {
                name: format!("{}+{}", outer.name, block.name),
                ..outer.overridden_by(block)
            });
        }
    }
    blocks.extend(added);
}
