//! The provider configurations of one state, lifted as far as they can be.

use super::lifter::{Lifter, ProviderBlock};
use super::stubs::{GeneratedModule, Stubs};
use crate::terragrunt::ModuleTree;
use crate::tfstate::ProviderRef;
use std::collections::{BTreeMap, BTreeSet};

/// The modules of a generated root, and what they lack.
#[derive(Clone, Default)]
pub struct Lifted {
    stubs: Stubs,
    /// Each setting that was left out: its provider configuration, and a phrase that says why.
    pub losses: Vec<(ProviderRef, String)>,
    /// Whether some of it needs an input or a file that only Terragrunt can supply.
    pub wants_terragrunt: bool,
}

/// What a state needs of a root module before an engine can plan with it.
pub struct Needs {
    /// The provider configurations that its resources and data sources name.
    pub providers: BTreeSet<ProviderRef>,
    /// Whether OpenTofu has encrypted it.
    pub is_encrypted: bool,
}

/// A provider configuration of the state's, with the local name that its stub knows it by.
struct NamedProvider<'a> {
    provider: &'a ProviderRef,
    local_name: String,
}

impl Lifted {
    /// Lifts what a state needs out of the unit's module.
    ///
    /// `unknown_inputs` has the root variables whose values we do not know, each with the reason.
    /// A configuration for which the module has no block gets an empty one.
    pub fn new(
        root: &ModuleTree,
        unknown_inputs: &BTreeMap<String, String>,
        needs: &Needs,
    ) -> Self {
        let mut lifter = Lifter::new(root, unknown_inputs);
        if needs.is_encrypted {
            lifter.lift_encryption();
        }

        // All are required first, because one provider's data source may need another provider.
        let mut named = Vec::new();
        for provider in needs
            .providers
            .iter()
            .filter(|provider| !provider.is_built_in())
        {
            named.push(NamedProvider {
                provider,
                local_name: lifter.require(provider),
            });
        }

        // With OpenTofu's `for_each`, a state names one block once for each key.
        let mut losses = Vec::new();
        for instances in named.chunk_by(|a, b| is_same_block(a.provider, b.provider)) {
            let first = &instances[0];
            let block = ProviderBlock {
                local_name: &first.local_name,
                alias: first.provider.alias.as_deref(),
                for_each_keys: instances
                    .iter()
                    .filter_map(|instance| instance.provider.key.as_deref())
                    .collect(),
            };
            for loss in lifter.lift_provider(&first.provider.modules, &block) {
                for instance in instances {
                    losses.push((instance.provider.clone(), loss.clone()));
                }
            }
        }

        Self {
            stubs: lifter.stubs,
            losses,
            wants_terragrunt: lifter.wants_terragrunt,
        }
    }

    /// Returns the root module, and each module below it that something was lifted from.
    pub(in crate::engine) fn modules(&self) -> impl Iterator<Item = GeneratedModule> {
        self.stubs.modules()
    }
}

fn is_same_block(a: &ProviderRef, b: &ProviderRef) -> bool {
    a.modules == b.modules && a.source == b.source && a.alias == b.alias
}
