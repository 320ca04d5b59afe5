//! What a generated root gets from the unit's configuration.

use crate::base::{Error, ErrorExt, Result};
use crate::engine::{Captured, Lifted, Needs};
use crate::plan::{Destruction, Treatment};
use crate::terragrunt::{ModuleTree, UnitConfig};
use crate::tfstate::{ProviderRef, State};
use miette::miette;
use std::collections::{BTreeMap, BTreeSet};

/// The provider blocks and the variables of a generated root.
pub struct Inheritance {
    pub lifted: Lifted,
    /// The unit's inputs, as environment variables.
    pub variables: BTreeMap<String, String>,
    /// What Terragrunt would have handed to the engine, if it had to be asked.
    pub captured: Option<Captured>,
    needs: Needs,
    /// Why the configuration could not be read in full.
    incomplete_because: Option<String>,
    /// Whether Terragrunt could supply some of what is missing.
    wants_terragrunt: bool,
}

impl Inheritance {
    /// Takes what we can read of the configuration ourselves. It fails if the state names a
    /// provider in a way that is not understood.
    pub fn without_terragrunt(destruction: &Destruction<'_>) -> Result<Self> {
        let target = &destruction.target;
        let needs = Needs {
            providers: providers_of(&target.contents)?,
            is_encrypted: destruction.is_encrypted,
        };
        let why_nothing = match &destruction.config {
            None if target.unit().is_none() => None,
            None => Some("it is not a Terragrunt unit that can be read"),
            Some(_) if destruction.is_in_another_environment() => {
                Some("with these variables it describes another environment")
            }
            Some(config) => return Ok(Self::from_config(config, needs)),
        };
        // Every provider then takes its settings from the environment.
        Ok(Self {
            lifted: Lifted::new(&ModuleTree::default(), &BTreeMap::new(), &needs),
            variables: BTreeMap::new(),
            captured: None,
            needs,
            incomplete_because: why_nothing.map(String::from),
            wants_terragrunt: false,
        })
    }

    fn from_config(config: &UnitConfig, needs: Needs) -> Self {
        let mut variables = BTreeMap::new();
        let mut unknown_inputs = BTreeMap::new();
        for (name, input) in &config.inputs {
            match input {
                Ok(text) => variables.insert(format!("TF_VAR_{name}"), text.clone()),
                Err(why) => unknown_inputs.insert(name.clone(), why.clone()),
            };
        }
        let lifted = Lifted::new(&config.module, &unknown_inputs, &needs);
        let unread = config.module.first_missing();
        let unread = unread.or(config.needs_terragrunt.as_deref());
        Self {
            wants_terragrunt: unread.is_some() || lifted.wants_terragrunt,
            lifted,
            variables,
            captured: None,
            needs,
            incomplete_because: unread.map(String::from),
        }
    }

    /// Whether Terragrunt should be asked to prepare the unit.
    pub fn wants_terragrunt(&self) -> bool {
        self.wants_terragrunt
    }

    /// Takes everything from what Terragrunt has prepared instead.
    pub fn replaced_by(self, captured: Captured) -> Self {
        let module = captured.module();
        Self {
            lifted: Lifted::new(&module, &BTreeMap::new(), &self.needs),
            variables: BTreeMap::new(),
            captured: Some(captured),
            needs: self.needs,
            incomplete_because: module.first_missing().map(String::from),
            wants_terragrunt: false,
        }
    }

    /// Stays with our own reading, because Terragrunt has failed with this error.
    pub fn despite(mut self, error: &Error) -> Self {
        let message = error.message();
        tracing::info!(cause = ?message, "Terragrunt could not prepare the unit");
        let cause = message.lines().next().unwrap_or_default();
        if let Some(why) = &mut self.incomplete_because {
            *why += &format!(", and Terragrunt could not prepare it ({cause})");
        }
        self
    }

    /// Says what the providers that are to destroy something would lack. Forgetting needs none.
    pub fn losses(&self, destruction: &Destruction<'_>) -> BTreeSet<&String> {
        let destroyers: BTreeSet<ProviderRef> = destruction
            .instances(Treatment::Destroy)
            .filter_map(|instance| ProviderRef::parse(&instance.provider))
            .collect();
        let mut losses = BTreeSet::new();
        for (provider, loss) in &self.lifted.losses {
            if destroyers.contains(provider) {
                losses.insert(loss);
            }
        }
        if !destroyers.is_empty() {
            losses.extend(&self.incomplete_because);
        }
        losses
    }
}

/// Returns the provider configurations that a state's resources and data sources name.
fn providers_of(state: &State) -> Result<BTreeSet<ProviderRef>> {
    let mut names: BTreeSet<&str> = state.data_providers.iter().map(String::as_str).collect();
    names.extend(state.instances.iter().map(|instance| &*instance.provider));
    let parse = |name: &str| {
        ProviderRef::parse(name).ok_or_else(|| {
            miette!("the state names a provider as {name:?}, which is not understood")
        })
    };
    names.into_iter().map(parse).collect()
}
