//! The stand-in's side of the relay, which is all that runs when Terragrunt starts this program.

use super::captured::Captured;
use super::protocol::{
    CAPTURED_FILE, FOLDER_VARIABLE, ORDERS_FILE, Order, Orders, PROCESS_FILE, read_record,
    write_record,
};
use crate::base::{Environment, Result};
use crate::engine::tools::WORKSPACE_VARIABLE;
use miette::{IntoDiagnostic, WrapErr, bail};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Acts as the engine for one command of Terragrunt's, and returns the exit code.
///
/// On Unix it does not return once the real engine has started. Fails if there are no orders, or
/// if the engine cannot be started.
pub fn relay(arguments: &[OsString], environment: &Environment) -> Result<u8> {
    let Some(folder) = environment.get(FOLDER_VARIABLE).map(Path::new) else {
        bail!("{FOLDER_VARIABLE} is not set");
    };
    let Orders {
        engine,
        workspace,
        order,
    } = read_record(&folder.join(ORDERS_FILE))?;
    let words: Vec<String> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let subcommand = words.first().map(String::as_str);

    // Terragrunt lacks the variable where a hook selects the workspace, which it would forbid.
    let mut environment = environment.clone();
    if environment.get(WORKSPACE_VARIABLE).is_none() && subcommand != Some("workspace") {
        environment.set(WORKSPACE_VARIABLE, workspace);
    }
    let pass_through = || become_engine(environment.command(&engine).args(arguments));

    match (subcommand, order) {
        (Some("plan"), Order::Capture) => {
            record_plan(folder, words, &environment)?;
            Ok(0)
        }
        (Some("plan"), Order::Plan) => {
            record_plan(folder, words, &environment)?;
            pass_through()
        }
        (Some("apply" | "destroy"), Order::Apply(ordered)) => {
            apply_as_planned(folder, &engine, with_parallelism(ordered, words))
        }
        _ => pass_through(),
    }
}

fn record_plan(folder: &Path, arguments: Vec<String>, environment: &Environment) -> Result<()> {
    let working_folder = std::path::absolute(".")
        .into_diagnostic()
        .wrap_err("cannot find the working folder")?;
    let captured = Captured {
        folder: working_folder,
        arguments,
        environment: environment
            .pairs()
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
    };
    write_record(&folder.join(CAPTURED_FILE), &captured)
}

/// Adds the unit's `-parallelism` to the ordered arguments, right after their subcommand.
///
/// Of the arguments that Terragrunt passes, only this one means anything beside a saved plan.
fn with_parallelism(mut ordered: Vec<String>, from_terragrunt: Vec<String>) -> Vec<String> {
    let parallelism = from_terragrunt
        .into_iter()
        .filter(|word| word.starts_with("-parallelism="));
    ordered.splice(1..1, parallelism);
    ordered
}

/// Runs the engine in the folder and with the variables that the plan was made with.
///
/// `extra_arguments` can set other variables for `apply`. With another endpoint or project, the
/// engine would report a resource as destroyed that it has never reached.
fn apply_as_planned(folder: &Path, engine: &Path, arguments: Vec<String>) -> Result<u8> {
    let planned: Captured = read_record(&folder.join(CAPTURED_FILE))?;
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

/// Runs the engine and returns its exit code, since a process cannot be replaced here.
#[cfg(not(unix))]
fn become_engine(command: &mut Command) -> Result<u8> {
    let status = command
        .status()
        .into_diagnostic()
        .wrap_err("cannot run the engine")?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.unwrap_or(1))
}
