//! What a generated root gets from the unit's configuration.

use super::checkouts::{Checkouts, leads_to};
use crate::base::{ErrorExt, Interrupt, Result};
use crate::engine::{Captured, Lifted};
use crate::plan::{Destruction, Target, Treatment};
use crate::terragrunt::{ModuleTree, UnitConfig};
use crate::tfstate::{ProviderRef, State};
use miette::{bail, miette};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The provider blocks and the variables of a generated root.
pub struct Inheritance {
    pub lifted: Lifted,
    /// The unit's inputs, as environment variables.
    pub variables: BTreeMap<String, String>,
    /// What Terragrunt would have handed to the engine, if it had to be asked.
    pub captured: Option<Captured>,
    /// Why the configuration could not be read in full.
    pub incomplete_because: Option<String>,
}

impl Inheritance {
    /// Reads the configuration itself where that is enough, and through Terragrunt where it is
    /// not. It fails if the state names a provider in a way that is not understood.
    pub fn of(
        destruction: &Destruction<'_>,
        checkouts: &mut Checkouts<'_>,
        engine: &Path,
        interrupt: &Interrupt,
    ) -> Result<Self> {
        let target = &destruction.target;
        let providers = providers_of(&target.contents)?;
        let config = match &destruction.config {
            None if target.unit().is_none() => return Ok(Self::nothing(&providers, None)),
            None => {
                let why = "it is not a Terragrunt unit that can be read";
                return Ok(Self::nothing(&providers, Some(why)));
            }
            Some(_) if target.is_in_another_environment() => {
                let why = "with these variables it describes another environment";
                return Ok(Self::nothing(&providers, Some(why)));
            }
            Some(config) => config,
        };

        let own_reading = Self::from_config(config, &providers);
        let unread = config
            .module
            .first_missing()
            .or(config.needs_terragrunt.as_deref());
        if unread.is_none() && !own_reading.lifted.wants_terragrunt {
            return Ok(own_reading);
        }
        let captured = capture(checkouts, target, engine);
        interrupt.check()?;
        match captured {
            Ok(captured) => Ok(Self::from_terragrunt(captured, &providers)),
            Err(error) => {
                let message = error.message();
                tracing::info!(cause = ?message, "Terragrunt could not prepare the unit");
                let cause = message.lines().next().unwrap_or_default();
                let incomplete_because = unread
                    .map(|why| format!("{why}, and Terragrunt could not prepare it ({cause})"));
                Ok(Self {
                    incomplete_because,
                    ..own_reading
                })
            }
        }
    }

    /// Every provider takes its settings from the environment.
    fn nothing(providers: &BTreeSet<ProviderRef>, incomplete_because: Option<&str>) -> Self {
        Self {
            lifted: Lifted::new(&ModuleTree::default(), &BTreeMap::new(), providers),
            variables: BTreeMap::new(),
            captured: None,
            incomplete_because: incomplete_because.map(String::from),
        }
    }

    fn from_config(config: &UnitConfig, providers: &BTreeSet<ProviderRef>) -> Self {
        let mut variables = BTreeMap::new();
        let mut unknown_inputs = BTreeMap::new();
        for (name, input) in &config.inputs {
            match input {
                Ok(text) => variables.insert(format!("TF_VAR_{name}"), text.clone()),
                Err(why) => unknown_inputs.insert(name.clone(), why.clone()),
            };
        }
        Self {
            lifted: Lifted::new(&config.module, &unknown_inputs, providers),
            variables,
            captured: None,
            incomplete_because: None,
        }
    }

    fn from_terragrunt(captured: Captured, providers: &BTreeSet<ProviderRef>) -> Self {
        let module = captured.module();
        Self {
            lifted: Lifted::new(&module, &BTreeMap::new(), providers),
            variables: BTreeMap::new(),
            captured: Some(captured),
            incomplete_because: module.first_missing().map(String::from),
        }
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

/// Has Terragrunt prepare the unit, which runs its hooks and downloads its module.
fn capture(checkouts: &mut Checkouts<'_>, target: &Target<'_>, engine: &Path) -> Result<Captured> {
    let checkout = checkouts.check_out(target)?;
    if !leads_to(&checkout, target) {
        bail!("in a fresh checkout it resolves to another address");
    }
    let terragrunt = checkouts.terragrunt()?;
    terragrunt.capture(&checkout, &target.state().workspace, engine)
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
