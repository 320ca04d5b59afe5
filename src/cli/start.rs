//! From the process's arguments to its exit code.

use super::arguments::{Arguments, Command};
use super::commands::{
    apply, check, declare, destroy, forget, graph, move_states, plan, preflight, prune, restore,
    show, units, unlock,
};
use super::context::Context;
use super::exit::{Ending, Exit};
use super::stderr;
use super::terminal::Terminal;
use crate::apply::Stop;
use crate::base::Environment;
use crate::base::parallel::STACK_BYTES;
use crate::engine::StandIn;
use crate::report::model::ObjectionEntry;
use crate::report::text;
use anstream::ColorChoice;
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

/// Runs one command, or stands in for the engine if Terragrunt has started us under that name.
pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let environment: Environment = std::env::vars_os().collect();
    if let Some((program, arguments)) = words.split_first()
        && let Some(stand_in) = StandIn::named(program.as_ref())
    {
        let code = stand_in.run(arguments, environment);
        return code.map_or(Exit::Failed.into(), ExitCode::from);
    }
    let exit = match Arguments::try_parse_from(words) {
        Ok(arguments) => run_with_deep_stacks(arguments, environment),
        // clap's own code for a usage error is 2, which here means orphans.
        Err(error) if error.use_stderr() => {
            stderr::write(&error.render().ansi().to_string(), ColorChoice::Auto);
            Exit::Failed
        }
        Err(help) => {
            // If even this cannot be printed, there is nobody left to tell.
            let _ = help.print();
            Exit::Done
        }
    };
    exit.into()
}

/// Evaluation recurses, so all work runs on threads that have room for its stated depth.
fn run_with_deep_stacks(arguments: Arguments, environment: Environment) -> Exit {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    pool.build_global()
        .expect("nothing has used the global pool yet");
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || run(&arguments, environment))
        .expect("the system can start a thread");
    worker.join().unwrap_or(Exit::Failed)
}

fn run(arguments: &Arguments, mut environment: Environment) -> Exit {
    arguments.global.pass_on_source_map(&mut environment);
    let terminal = Terminal::new(&arguments.global);
    let context = Context {
        options: &arguments.global,
        environment,
        terminal: &terminal,
        parallelism: NonZeroUsize::MIN,
    };
    match dispatch(&context, &arguments.command) {
        Ok(exit) => exit,
        Err(Stop::Failed(error) | Stop::Unplanned { error, .. }) => {
            terminal.complain(&error.into());
            Exit::Failed
        }
        Err(Stop::Refused(objections)) => {
            let objections = ObjectionEntry::all_of(&objections);
            terminal.tell(&text::refusal(&objections, terminal.page()));
            Exit::Refused
        }
    }
}

fn dispatch(context: &Context<'_>, command: &Command) -> Ending {
    match command {
        Command::Plan(options) => plan::run(context, options),
        Command::Check(options) => check::run(context, options),
        Command::Declare(options) => declare::run(context, options),
        Command::Apply(options) => apply::run(context, options),
        Command::Preflight(options) => preflight::run(context, options),
        Command::Units(options) => units::run(context, options),
        Command::Graph(options) => graph::run(context, options),
        Command::Show(options) => show::run(context, options),
        Command::Destroy(options) => destroy::run(context, options),
        Command::Move(options) => move_states::run(context, options),
        Command::Forget(options) => forget::run(context, options),
        Command::Prune(options) => prune::run(context, options),
        Command::Restore(options) => restore::run(context, options),
        Command::Unlock(options) => unlock::run(context, options),
        Command::Completions { shell } => print_completions(context.terminal, *shell),
    }
}

fn print_completions(terminal: &Terminal, shell: clap_complete::Shell) -> Ending {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tgorphan", &mut script);
    terminal.print_plain(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}
