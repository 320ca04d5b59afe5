//! The command line, with one file for each command. Only this layer reads the environment, prints or asks.

mod arguments;
mod changing;
mod check;
mod context;
mod destroy;
mod forget;
mod graph;
mod move_states;
mod plan;
mod prune;
mod restore;
mod show;
mod terminal;
mod units;
mod unlock;

use crate::base::{Environment, Error};
use crate::change::Stop;
use crate::hcl::limits::STACK_BYTES;
use crate::{engine, report};
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use context::Context;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use terminal::Terminal;

#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    Orphans = 2,
    Refused = 3,
}

type Ending = Result<Exit, Stop>;

pub fn main() -> ExitCode {
    let (words, environment): (Vec<OsString>, Environment) =
        (std::env::args_os().collect(), std::env::vars_os().collect());
    if let Some((_, arguments)) = words
        .split_first()
        .filter(|(name, _)| Path::new(name).file_stem() == Some(engine::RELAY_NAME.as_ref()))
    {
        return engine::relay(arguments, &environment)
            .unwrap_or(Exit::Failed as u8)
            .into();
    }
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            // clap's own code for a usage error is 2, which here means orphans.
            return (if error.use_stderr() {
                Exit::Failed
            } else {
                Exit::Done
            } as u8)
                .into();
        }
    };
    // Evaluation recurses, so all work runs on threads with room for its stated depth.
    let _ = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global();
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || run(&arguments, environment));
    (worker
        .ok()
        .and_then(|worker| worker.join().ok())
        .unwrap_or(Exit::Failed) as u8)
        .into()
}

fn run(arguments: &Arguments, environment: Environment) -> Exit {
    let terminal = Terminal::new(&arguments.global);
    let context = Context {
        options: &arguments.global,
        environment,
        terminal: &terminal,
    };
    let ending = match &arguments.command {
        Command::Plan(options) => plan::run(&context, options),
        Command::Check(options) => check::run(&context, options),
        Command::Units(options) => units::run(&context, options),
        Command::Graph(options) => graph::run(&context, options),
        Command::Show(options) => show::run(&context, options),
        Command::Destroy(options) => destroy::run(&context, options),
        Command::Move(options) => move_states::run(&context, options),
        Command::Forget(options) => forget::run(&context, options),
        Command::Prune(options) => prune::run(&context, options),
        Command::Restore(options) => restore::run(&context, options),
        Command::Unlock(options) => unlock::run(&context, options),
        Command::Completions { shell } => completions(&terminal, *shell).map_err(Stop::from),
    };
    match ending {
        Ok(exit) => exit,
        Err(Stop::Failed(failure)) => {
            terminal.complain(&failure.into());
            Exit::Failed
        }
        Err(Stop::Refused(objections)) => {
            terminal.tell(&report::change::refusal(&objections, terminal.page()));
            Exit::Refused
        }
    }
}

fn completions(terminal: &Terminal, shell: clap_complete::Shell) -> Result<Exit, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "tgorphan", &mut script);
    terminal
        .print_plain(&String::from_utf8_lossy(&script))
        .map(|()| Exit::Done)
}
