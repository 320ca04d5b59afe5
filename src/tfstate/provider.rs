//! The provider configuration that a state names for each resource.

use super::address::{Step, steps};

/// A provider configuration, which a state spells as `module.x.provider["SOURCE"].alias["key"]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderRef {
    /// The module calls that lead to the `provider` block. There are none for the root module.
    pub modules: Vec<String>,
    /// The provider's full source, such as `registry.opentofu.org/hashicorp/google`.
    pub source: String,
    /// The block's `alias`.
    pub alias: Option<String>,
    /// The key within the block's `for_each`, which only OpenTofu has.
    pub key: Option<String>,
}

impl ProviderRef {
    /// Reads a state's spelling, or returns `None` if it is not one that an engine would write.
    ///
    /// The modules, the alias and the type are then plain names. That matters because anyone who
    /// can write to the bucket chooses them, and they go into generated files and folder names.
    pub fn parse(text: &str) -> Option<Self> {
        let steps = steps(text);
        let mut rest = &steps[..];
        let mut modules = Vec::new();
        while let [keyword, module, after @ ..] = rest
            && is_module_call(keyword, module)
        {
            modules.push(module.name.to_string());
            rest = after;
        }
        let (provider, alias) = match rest {
            [provider] => (provider, None),
            [provider, alias] => (provider, Some(alias)),
            _ => return None,
        };
        if provider.name != "provider" {
            return None;
        }

        let parsed = Self {
            modules,
            source: string_key(provider)?,
            alias: alias.map(|alias| alias.name.to_string()),
            key: alias.and_then(string_key),
        };
        parsed.has_plain_names().then_some(parsed)
    }

    /// Returns the last part of the source, such as `google`.
    pub fn type_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    /// Whether it is the engine's own provider, as of `terraform_data`, which needs no setting up.
    pub fn is_built_in(&self) -> bool {
        self.source.starts_with("terraform.io/builtin/")
    }

    fn has_plain_names(&self) -> bool {
        self.modules.iter().all(|module| is_plain_name(module))
            && self.alias.as_deref().is_none_or(is_plain_name)
            && is_plain_name(self.type_name())
    }
}

/// Whether two steps are `module.NAME`. A module with its own provider block can have no index.
fn is_module_call(keyword: &Step<'_>, module: &Step<'_>) -> bool {
    keyword.name == "module" && keyword.index.is_empty() && module.index.is_empty()
}

/// Returns the `key` of `name["key"]`. Such an index reads as a JSON list of one string.
fn string_key(step: &Step<'_>) -> Option<String> {
    let [key]: [String; 1] = serde_json::from_str(step.index).ok()?;
    Some(key)
}

fn is_plain_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    !name.is_empty() && name.chars().all(is_allowed)
}
