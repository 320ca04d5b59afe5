//! Asks AWS for the answers of `get_aws_account_id()` and its kin, where a unit needs them.

use crate::base::{Environment, Error, Notice};
use crate::config::{AwsVariable, NamedEnvironment};
use crate::history::History;
use crate::store::Stores;
use crate::terragrunt::{Tree, Unit};

/// Returns the environment with those answers in it, or `None` if no unit's address or way to its
/// bucket waits for one. It fails with a warning if AWS cannot be asked.
pub fn with_aws_caller<'a>(
    environment: &Environment,
    units: impl Iterator<Item = &'a Unit>,
    stores: &Stores,
) -> Result<Option<Environment>, Box<Notice>> {
    let Some(answers) = ask_for(units, stores)? else {
        return Ok(None);
    };
    let mut environment = environment.clone();
    for (name, value) in &answers.env {
        environment.set(name, value);
    }
    Ok(Some(environment))
}

/// Reads history again with those answers, if only former units wait for them. It returns a warning
/// if AWS cannot be asked.
pub(super) fn resolve_formers_with_aws_caller(
    tree: &mut Tree,
    history: &mut History,
    stores: &Stores,
) -> Option<Notice> {
    let variables = &tree.environments.current.environment;
    let has_answers = variables.get(&AwsVariable::AccountId.name()).is_some();
    if has_answers || tree.owners().any(waits_for_caller) {
        return None;
    }
    match ask_for(history.formers.iter().map(|former| &former.unit), stores) {
        Ok(Some(answers)) => {
            tree.environments = tree.environments.entered(&answers);
            *history = History::read(tree);
            None
        }
        Ok(None) => None,
        Err(warning) => Some(*warning),
    }
}

/// Returns the answers as an `environment` block would give them, if some unit waits for one.
fn ask_for<'a>(
    mut units: impl Iterator<Item = &'a Unit>,
    stores: &Stores,
) -> Result<Option<NamedEnvironment>, Box<Notice>> {
    if !units.any(waits_for_caller) {
        return Ok(None);
    }
    let caller = stores.aws_caller().map_err(|error| {
        let error = Error::new(error).wrap_err("cannot ask AWS for get_aws_account_id()");
        Box::new(Notice::warning(Notice::from(error).sentence()).about("AWS"))
    })?;
    Ok(caller.map(|caller| NamedEnvironment {
        env: [
            (AwsVariable::AccountId.name(), caller.account_id),
            (AwsVariable::CallerIdentityArn.name(), caller.arn),
            (AwsVariable::CallerIdentityUserId.name(), caller.user_id),
        ]
        .into(),
        ..NamedEnvironment::default()
    }))
}

fn waits_for_caller(unit: &Unit) -> bool {
    let mut read = unit
        .variables
        .iter()
        .filter_map(|name| AwsVariable::with_name(name));
    let reads_caller = read.any(|variable| variable != AwsVariable::AccountAlias);
    let mut settings = unit.backend.arguments.values();
    let lacks_something = unit.is_unresolved() || settings.any(|it| it.why_unknown().is_some());
    reads_caller && lacks_something && unit.may_be_deployed()
}
