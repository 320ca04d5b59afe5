//! The stand-in's side of the relay, which is all that runs when Terragrunt starts this program.

use super::captured::Captured;
use super::hold::wait_for_release;
use super::plan_arguments::plan_arguments;
use super::protocol::{
    FOLDER_VARIABLE, INIT_FILE, NO_BACKEND_FLAG, ORDERS_FILE, Order, Orders, PLAN_FILE,
    PROCESS_FILE, RELAY_NAME,
};
use super::records::{read_record, write_record};
use super::versions::{PROBED_NAME, stop_intercepting};
use crate::base::{Environment, Result};
use crate::engine::backend_record::initialised_state;
use crate::engine::tools::WORKSPACE_VARIABLE;
use crate::terragrunt::is_in_hook;
use miette::{IntoDiagnostic, WrapErr, bail};
use serde_json::{Map, Value as Json};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// What this program can be started in place of.
#[derive(Clone, Copy)]
pub enum StandIn {
    /// The engine that Terragrunt was told to use.
    Engine,
    /// The `tofu` that Terragrunt looks for on PATH.
    ProbedEngine,
}

impl StandIn {
    /// Returns what a program that is started under this name stands in for, if anything.
    pub fn named(program: &Path) -> Option<Self> {
        match program.file_stem()?.to_str()? {
            RELAY_NAME => Some(Self::Engine),
            PROBED_NAME => Some(Self::ProbedEngine),
            _ => None,
        }
    }

    /// Acts as the engine for one command of Terragrunt's, and returns the exit code.
    ///
    /// On Unix it does not return once the real engine has started. Fails if there are no orders,
    /// or if the engine cannot be started.
    pub fn run(self, arguments: &[OsString], mut environment: Environment) -> Result<u8> {
        let Some(folder) = environment.get(FOLDER_VARIABLE).map(PathBuf::from) else {
            bail!("{FOLDER_VARIABLE} is not set");
        };
        let orders: Orders = read_record(&folder.join(ORDERS_FILE))?;
        stop_intercepting(&folder, &mut environment);
        let engine = match (self, &orders.probed) {
            (Self::Engine, _) => &orders.engine,
            (Self::ProbedEngine, Some(probed)) => probed,
            (Self::ProbedEngine, None) => bail!("there is no {PROBED_NAME} to stand in for"),
        };

        let asks_for_version = arguments == ["-version"] || arguments == ["--version"];
        if asks_for_version
            && !is_in_hook(&environment)
            && let Some(version) = orders.versions.of(engine, &environment)
        {
            io::stdout().write_all(&version).into_diagnostic()?;
            return Ok(0);
        }
        match self {
            Self::Engine => follow_orders(&folder, orders, arguments, environment),
            Self::ProbedEngine => become_engine(environment.command(engine).args(arguments)),
        }
    }
}

fn follow_orders(
    folder: &Path,
    orders: Orders,
    arguments: &[OsString],
    mut environment: Environment,
) -> Result<u8> {
    let words: Vec<String> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let subcommand = words.first().map(String::as_str);

    // Terragrunt lacks the variable where a hook selects the workspace, which it would forbid.
    if environment.get(WORKSPACE_VARIABLE).is_none() && subcommand != Some("workspace") {
        environment.set(WORKSPACE_VARIABLE, &orders.workspace);
    }

    // A hook may run the engine or Terragrunt, even in another unit. The orders are not for that.
    let is_for_hook = is_in_hook(&environment);
    match (subcommand, &orders.order) {
        _ if is_for_hook => {}
        (Some("plan"), order) if !matches!(order, Order::Apply(_)) => {
            return plan(folder, orders, words, environment);
        }
        (Some("apply" | "destroy"), Order::Apply(ordered)) => {
            return apply_as_planned(folder, &orders.engine, ordered);
        }
        (Some("init"), Order::KeepFromBackend) => {
            return init_only_dependencies(folder, &orders, &words, &environment);
        }
        (Some("init"), _) => record(&folder.join(INIT_FILE), &words, &environment)?,
        (Some("output"), _) => {
            if let Some(outputs) = supplied_outputs(&orders, &environment) {
                serde_json::to_writer(io::stdout(), outputs).into_diagnostic()?;
                return Ok(0);
            }
        }
        _ => {}
    }
    become_engine(environment.command(&orders.engine).args(arguments))
}

/// Returns the outputs that we were given for the state that the working folder is set up for.
fn supplied_outputs<'a>(
    orders: &'a Orders,
    environment: &Environment,
) -> Option<&'a Map<String, Json>> {
    let state = initialised_state(Path::new("."), environment)?;
    orders.outputs.get(&state.address.url())
}

/// Records the unit's own `init` without running it, and runs that of a dependency.
fn init_only_dependencies(
    folder: &Path,
    orders: &Orders,
    arguments: &[String],
    environment: &Environment,
) -> Result<u8> {
    let file = folder.join(INIT_FILE);
    // Terragrunt finds the unit still uninitialised before its plan, and tries once more.
    let earlier: Option<Captured> = read_record(&file).ok();
    let is_repeated = earlier.is_some_and(|it| Some(it.folder) == std::path::absolute(".").ok());
    if is_repeated || arguments.iter().any(|word| word == NO_BACKEND_FLAG) {
        record(&file, arguments, environment)?;
        return Ok(0);
    }
    let code = run_engine(environment.command(&orders.engine).args(arguments))?;
    // A dependency that has no state yet cannot create one while this same move holds its lock.
    // By then `init` has noted its backend, which is all that `output` needs.
    let is_answered_for = supplied_outputs(orders, environment).is_some();
    Ok(if is_answered_for { 0 } else { code })
}

/// Records a plan with all that the unit has for `destroy`, and makes it if that is the order.
fn plan(
    folder: &Path,
    orders: Orders,
    from_terragrunt: Vec<String>,
    mut environment: Environment,
) -> Result<u8> {
    let mut arguments = plan_arguments(from_terragrunt, orders.additions.arguments);
    if matches!(orders.order, Order::PlanToDestroy) {
        arguments.push("-destroy".into());
    }
    for (name, value) in &orders.additions.variables {
        environment.set(name, value);
    }
    record(&folder.join(PLAN_FILE), &arguments, &environment)?;
    match orders.order {
        Order::Capture | Order::KeepFromBackend => return Ok(0),
        Order::HoldPlan => match wait_for_release(folder) {
            Some(flags) => arguments.extend(flags),
            None => return Ok(0),
        },
        Order::Plan | Order::PlanToDestroy | Order::Apply(_) => {}
    }
    become_engine(environment.command(&orders.engine).args(arguments))
}

fn record(file: &Path, arguments: &[String], environment: &Environment) -> Result<()> {
    let working_folder = std::path::absolute(".")
        .into_diagnostic()
        .wrap_err("cannot find the working folder")?;
    let captured = Captured {
        folder: working_folder,
        arguments: arguments.into(),
        environment: environment
            .pairs()
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
    };
    write_record(file, &captured)
}

/// Runs the engine in the folder and with the variables that the plan was made with.
///
/// `extra_arguments` can set other variables by then. With another endpoint or project, the
/// engine would report a resource as destroyed that it has never reached.
fn apply_as_planned(folder: &Path, engine: &Path, arguments: &[String]) -> Result<u8> {
    let planned: Captured = read_record(&folder.join(PLAN_FILE))?;
    // The engine takes over this process and its ID. It leaves Terragrunt's process group, so that
    // an interrupt can be sent to it alone.
    write_record(&folder.join(PROCESS_FILE), &std::process::id())?;
    let mut command = Environment::from_iter(planned.environment).command(engine);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    become_engine(command.args(arguments).current_dir(planned.folder))
}

/// Replaces this process with the engine, and returns only if that fails.
#[cfg(unix)]
fn become_engine(command: &mut Command) -> Result<u8> {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(error)
        .into_diagnostic()
        .wrap_err("cannot run the engine")
}

/// Runs the engine, since a process cannot be replaced here.
#[cfg(not(unix))]
fn become_engine(command: &mut Command) -> Result<u8> {
    run_engine(command)
}

/// Runs the engine and returns its exit code.
fn run_engine(command: &mut Command) -> Result<u8> {
    let status = command
        .status()
        .into_diagnostic()
        .wrap_err("cannot run the engine")?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.unwrap_or(1))
}
