//! `environment` blocks.

use super::file::ConfigBlock;
use super::keys;
use crate::hcl::{Gap, Value};
use std::collections::BTreeMap;

/// One `environment` block: the values with which the tree is resolved once more.
#[derive(Default)]
pub struct NamedEnvironment {
    /// The block's label.
    pub name: String,
    /// The environment variables that it sets.
    pub env: BTreeMap<String, String>,
    /// The feature flags that it sets, spelled as they would be for `--feature`.
    pub features: BTreeMap<String, String>,
}

impl NamedEnvironment {
    /// Reads a block. It fails unless that has one label, and nothing but `env` and `features`.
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

    fn set(&mut self, key: &str, map: &Value) -> Result<(), Gap> {
        let values = match key {
            "env" => &mut self.env,
            "features" => &mut self.features,
            _ => return Err(keys::unknown(key)),
        };
        for (name, value) in map.fields()? {
            values.insert(name.to_string(), value.to_text()?.to_string());
        }
        Ok(())
    }
}
