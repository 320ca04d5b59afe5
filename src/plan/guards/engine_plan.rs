//! The guards that ask whether an engine would do just what was asked, to just the right state.

use crate::backend::{Address, StateRef};
use crate::base::text::{printable, shell_flag, some_of};
use crate::config::AwsVariable;
use crate::plan::destruction::Destruction;
use crate::plan::objection::{Guard, Objection};
use crate::plan::target::Target;
use crate::store::Stores;
use crate::tfstate::Instance;
use rustc_hash::FxHashMap;

const AFTER_THE_GATE: &str = "Nothing was applied. --from state plans without the unit's own \
                              resources, and --keep spares one.";

/// How a plan, or the configuration that it would be made from, misses its target.
pub enum Mismatch<'a> {
    /// A move's source is of another environment than the one that `destination` is in.
    OtherEnvironment { destination: &'a StateRef },
    /// With the current variables, the unit resolves to this address, or to none.
    ResolvesElsewhere(Option<&'a Address>),
    /// So it does in a fresh checkout, which lacks the files that git ignores.
    CheckoutResolvesElsewhere(Option<&'a Address>),
    /// The state's `environment` block names one AWS account, and the caller is in another.
    OtherAccount { listed: &'a str, caller: &'a str },
    /// No backend block leads an engine to the state.
    Unreachable,
    /// The engine's plan is for this address, or for a backend that has none here.
    PlanForOtherState(Option<&'a Address>),
    /// The engine's plan is for another lineage or serial.
    PlanForOtherVersion,
    /// The engine's plan would do these things, which were not asked for.
    UnaskedChanges(Vec<String>),
}

/// Objects to a change that would not be the one that was asked for.
pub fn plan_mismatch(target: &Target<'_>, mismatch: Mismatch<'_>) -> Objection {
    let name = target.name();
    let state = target.state();
    let spelled = |address: Option<&Address>, otherwise: &str| {
        address.map_or(otherwise.into(), Address::to_string)
    };
    let guard = Guard::PlanMismatch;
    match mismatch {
        Mismatch::OtherEnvironment { destination } => guard.objects(
            format!("{state} belongs to another environment than {destination}."),
            "Set that environment's variables, and run the command again.",
        ),
        Mismatch::ResolvesElsewhere(address) => {
            let address = spelled(address, "no address");
            let reason =
                format!("The configuration of {name} resolves to {address} here, not to {state}.");
            let remedy = match target.unit().map(|unit| &unit.variables[..]) {
                None | Some([]) => "Pass --from state.".into(),
                Some(variables) => format!(
                    "Set {} as it was for that state, or pass --from state.",
                    some_of(variables, 5)
                ),
            };
            guard.objects(reason, remedy)
        }
        Mismatch::CheckoutResolvesElsewhere(address) => {
            let address = spelled(address, "no address");
            guard.objects(
                format!("In a fresh checkout, {name} resolves to {address}, not to {state}."),
                "It may read a file that git ignores. Pass --from state.",
            )
        }
        Mismatch::OtherAccount { listed, caller } => guard.objects(
            format!(
                "{name} was deployed from the AWS account {}, and you are signed in to {}.",
                printable(listed),
                printable(caller)
            ),
            "Sign in to that account. A provider would look for the resources in yours.",
        ),
        Mismatch::Unreachable => guard.objects(
            format!("No backend setting leads an engine to {state}."),
            "Move it to a unit first, or forget it.",
        ),
        Mismatch::PlanForOtherState(address) => {
            let address = spelled(address, "another backend");
            let reason = format!("The plan is for {address}, not for {state}.");
            guard.objects(reason, AFTER_THE_GATE)
        }
        Mismatch::PlanForOtherVersion => {
            let reason = format!("The plan was made from another version of {state}.");
            guard.objects(reason, AFTER_THE_GATE)
        }
        Mismatch::UnaskedChanges(changes) => {
            let changes = some_of(changes, 5);
            let reason = format!("The plan for {state} would {changes}, which was not asked for.");
            guard.objects(reason, AFTER_THE_GATE)
        }
    }
}

/// Objects to destroying an orphan of one AWS account with the credentials of another, in which the
/// same names may stand for other resources.
pub fn other_account(stores: &Stores, destruction: &Destruction<'_>) -> Option<Objection> {
    let target = &destruction.target;
    let block = destruction.environment.as_ref()?;
    let listed = block.env.get(&AwsVariable::AccountId.name())?;
    let backend = target.unit()?.backend_for(target.state());
    let changes_account_itself = backend.get("iam_role").is_some();
    if changes_account_itself || !destruction.needs_engine() {
        return None;
    }
    let caller = &stores.aws_caller().ok()??.account_id;
    let mismatch = Mismatch::OtherAccount { listed, caller };
    (listed != caller).then(|| plan_mismatch(target, mismatch).about(&target.state().address))
}

/// Objects to a plan that drops instances from the state because the provider cannot find them.
pub fn already_gone(target: &Target<'_>, instances: &[String]) -> Objection {
    Guard::AlreadyGone.objects(
        format!(
            "The provider cannot find {} of {}, so the state would lose track without deleting.",
            some_of(instances, 5),
            target.state()
        ),
        "Check the project, region, credentials and endpoint: a wrong one looks just like this.",
    )
}

/// Objects to deleting each instance that a refresh has found to be another resource than the one
/// which the state recorded. The provider looks it up by its name, and someone has used that again.
pub fn recreated(target: &Target<'_>, refreshed: &[Instance]) -> Vec<Objection> {
    let instances = target.contents.instances.iter();
    let recorded: FxHashMap<&str, &Instance> = instances
        .filter(|instance| !instance.deposed)
        .map(|instance| (instance.address.as_str(), instance))
        .collect();

    let objection = |found: &Instance| {
        let recorded = recorded.get(found.address.as_str())?;
        let attribute = recorded.differing_unique_id(found)?;
        let reason = format!(
            "{} of {} is a new resource under the old name, so it may be someone else's. Its \
             {attribute} is not the one in the state.",
            printable(&found.address),
            target.name(),
        );
        let keep = shell_flag("--keep", &found.address);
        let remedy = format!("Find out who created it, or pass {keep} to leave it running.");
        Some(Guard::Recreated.objects(reason, remedy))
    };
    refreshed.iter().filter_map(objection).collect()
}
