//! What a generated root gets from the unit's configuration.

use super::planning::Planner;
use super::{Job, guards};
use crate::base::{Error, ErrorExt, Result};
use crate::change::Objection;
use crate::engine::{Captured, Lifted};
use crate::terragrunt::ModuleTree;
use crate::tfstate::{ProviderRef, State};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Default)]
pub struct Inheritance {
    pub lifted: Lifted,
    pub variables: BTreeMap<String, String>,
    pub captured: Option<Captured>,
    /// Why the configuration could not be read in full.
    pub incomplete: Option<String>,
}

fn providers(state: &State) -> Result<BTreeSet<ProviderRef>> {
    let named = state
        .instances
        .iter()
        .map(|instance| &*instance.provider)
        .chain(state.data_providers.iter().map(String::as_str));
    let parse = |text: &str| {
        ProviderRef::parse(text).ok_or_else(|| {
            Error::msg(format!(
                "the state names a provider as {text:?}, which is not understood"
            ))
        })
    };
    named
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(parse)
        .collect()
}

impl Planner<'_> {
    /// Reads the configuration natively where that is enough, and through Terragrunt where it is not.
    pub(super) fn inherit(
        &mut self,
        job: &Job<'_>,
        engine: &Path,
        objections: &mut Vec<Objection>,
    ) -> Result<Inheritance> {
        let providers = providers(&job.target.state)?;
        let bare = Inheritance {
            lifted: Lifted::new(&ModuleTree::default(), &BTreeMap::new(), &providers),
            ..Inheritance::default()
        };
        let Some(unit_config) = &job.unit_config else {
            return Ok(Inheritance {
                incomplete: job
                    .target
                    .unit()
                    .map(|_| "it is not a Terragrunt unit that can be read".into()),
                ..bare
            });
        };
        if job.target.is_of_another_environment() {
            return Ok(Inheritance {
                incomplete: Some("with these variables it describes another environment".into()),
                ..bare
            });
        }

        let (mut variables, mut unknown) = (BTreeMap::new(), BTreeMap::new());
        for (name, value) in &unit_config.inputs {
            match value {
                Ok(text) => variables.insert(format!("TF_VAR_{name}"), text.clone()),
                Err(why) => unknown.insert(name.clone(), why.clone()),
            };
        }
        let native = Inheritance {
            lifted: Lifted::new(&unit_config.module, &unknown, &providers),
            variables,
            ..bare
        };
        let unread = unit_config
            .module
            .first_missing()
            .or(unit_config.needs_terragrunt.as_deref());
        if unread.is_none() && !native.lifted.wants_terragrunt {
            return Ok(native);
        }
        let captured = self.check_out(job).and_then(|(terragrunt, checkout)| {
            if !job.is_at(&checkout) {
                return Err(Error::msg(
                    "in a fresh checkout it resolves to another address",
                ));
            }
            terragrunt.capture(&checkout.folder, job.target.address.workspace(), engine)
        });
        self.tools.interrupt.check()?;
        match captured {
            Ok(captured) => {
                let module = captured.module();
                objections.extend(guards::module_objections(job, &module));
                let (lifted, incomplete) = (
                    Lifted::new(&module, &BTreeMap::new(), &providers),
                    module.first_missing().map(String::from),
                );
                Ok(Inheritance {
                    lifted,
                    variables: BTreeMap::new(),
                    captured: Some(captured),
                    incomplete,
                })
            }
            Err(failure) => {
                tracing::info!(cause = ?failure.message(), "Terragrunt could not prepare the unit");
                let message = failure.message();
                let cause = message.lines().next().unwrap_or_default();
                Ok(Inheritance {
                    incomplete: unread
                        .map(|why| format!("{why}, and Terragrunt could not prepare it ({cause})")),
                    ..native
                })
            }
        }
    }
}
