//! Runs one program to its end, showing its progress and passing on interrupts.
//!
//! An engine that is stopped carelessly loses track of what it has already destroyed. Most of this
//! file is there so that it always gets to save its state.

use super::output_file::{OutputFile, without_signatures};
use super::relay::Relay;
use super::tools::Tools;
use crate::base::{Environment, Result};
use miette::{IntoDiagnostic, WrapErr, bail};
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

/// How often a running program is checked for new output, and the user for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How many lines from the end of a program's stderr are quoted when it fails.
const QUOTED_LINES: usize = 25;

/// Terragrunt or the engine, ready to be run with any arguments.
#[derive(Clone)]
pub struct Runner<'a> {
    /// Where its output is shown, and where interrupts come from.
    pub tools: Tools<'a>,
    /// The program's full path.
    pub program: PathBuf,
    /// The folder that it runs in.
    pub folder: PathBuf,
    /// All the variables that it sees.
    pub environment: Environment,
    /// This is set if the program is Terragrunt, and we stand in for its engine.
    pub relay: Option<Arc<Relay>>,
}

/// Whether the user sees a program's output while it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// Each line is shown as it arrives.
    Shown,
    /// Nothing is shown, but a failure quotes the last of its errors.
    Hidden,
}

/// A program that has exited.
pub struct Finished {
    /// Whether its exit code was zero.
    pub succeeded: bool,
    /// All that it wrote to its standard error.
    pub stderr: String,
    stdout: String,
    /// The program and its subcommand, such as `tofu plan`.
    name: String,
    output: Output,
}

impl Finished {
    /// Whether it has printed some text, on either of its outputs.
    pub fn mentions(&self, text: &str) -> bool {
        self.stderr.contains(text) || self.stdout.contains(text)
    }

    /// Returns its standard output, or fails if it did.
    pub fn into_stdout(self) -> Result<String> {
        if self.succeeded {
            return Ok(self.stdout);
        }
        let quoted = match self.output {
            Output::Shown => String::new(),
            Output::Hidden => quote_last_lines(&self.stderr),
        };
        bail!("`{}` failed{quoted}", self.name)
    }
}

/// Returns the last lines that are not blank, each after a line break.
fn quote_last_lines(text: &str) -> String {
    let without_colours = anstream::adapter::strip_str(text).to_string();
    let lines: Vec<&str> = without_colours
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let last_lines = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
    last_lines
        .iter()
        .map(|line| format!("\n{}", without_signatures(line)))
        .collect()
}

impl<'a> Runner<'a> {
    /// Runs the program with its output hidden, and returns that. Fails unless it succeeds.
    pub fn run_quietly(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, Output::Hidden)?.into_stdout()
    }

    /// Runs the program, whose subcommand is the first argument, and waits for it to exit.
    ///
    /// Fails only if it cannot be run, or if an interrupt came and it did not succeed regardless.
    pub fn run(&self, arguments: &[&str], output: Output) -> Result<Finished> {
        self.start(arguments)?.finish(output)
    }

    /// Starts the program, unless an interrupt has come. The caller must see it to its end.
    pub fn start(&self, arguments: &[&str]) -> Result<Running<'a>> {
        self.tools.interrupt.check()?;
        let program_name = self.program.file_stem().unwrap_or_default();
        let name = format!("{} {}", program_name.display(), arguments[0]);
        // A variable's value may be a secret.
        let loggable = arguments.iter().filter(|word| !word.starts_with("-var="));
        tracing::info!(arguments = ?loggable.collect::<Vec<_>>(), folder = ?self.folder, "running {name}");

        self.spawn(arguments, name)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot run {}", self.program.display()))
    }

    fn spawn(&self, arguments: &[&str], name: String) -> io::Result<Running<'a>> {
        let (stdout, stdout_writer) = OutputFile::create()?;
        let (stderr, stderr_writer) = OutputFile::create()?;
        let mut command = self.command(arguments);
        Ok(Running {
            child: command
                .stdout(stdout_writer)
                .stderr(stderr_writer)
                .spawn()?,
            runner: self.clone(),
            name,
            stdout,
            stderr,
            interrupts_passed_on: 0,
        })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut environment = self.environment.clone();
        if let Some(relay) = &self.relay {
            relay.expect_probe(&mut environment);
        }
        let mut command = environment.command(&self.program);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .stdin(Stdio::null());
        // In a process group of its own, it hears of a Ctrl-C once, from us. If the terminal told
        // it too, it would take that for a second one and stop without saving.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }
}

/// A program that has been started.
pub struct Running<'a> {
    runner: Runner<'a>,
    child: Child,
    /// The program and its subcommand, such as `tofu plan`.
    name: String,
    stdout: OutputFile,
    stderr: OutputFile,
    interrupts_passed_on: usize,
}

impl Running<'_> {
    /// Waits until the program has got to some point, and returns false if it exits instead. What
    /// it prints until then is never shown.
    pub fn reaches(&mut self, is_there: impl Fn() -> bool) -> Result<bool> {
        while !is_there() {
            if self.poll(Output::Hidden)?.is_some() {
                return Ok(false);
            }
        }
        self.stdout.pass_over();
        self.stderr.pass_over();
        Ok(true)
    }

    /// Waits for the program to exit. Fails as [`Runner::run`] does.
    pub fn finish(mut self, output: Output) -> Result<Finished> {
        let status = loop {
            if let Some(status) = self.poll(output)? {
                break status;
            }
        };
        if !status.success() {
            self.runner.tools.interrupt.check()?;
        }
        Ok(Finished {
            succeeded: status.success(),
            stdout: self.stdout.into_text(),
            stderr: self.stderr.into_text(),
            name: self.name,
            output,
        })
    }

    /// Follows the program's output and the user's interrupts for a moment, unless it has exited.
    fn poll(&mut self, output: Output) -> Result<Option<ExitStatus>> {
        let tools = &self.runner.tools;
        // The output is read after this check, so that none is missed once it has exited.
        let status = self.child.try_wait().into_diagnostic();
        let status = status.wrap_err_with(|| format!("cannot wait for `{}`", self.name))?;
        for file in [&mut self.stdout, &mut self.stderr] {
            file.catch_up();
            if output == Output::Shown {
                file.show_new_lines(tools);
            }
        }
        if status.is_some() {
            return Ok(status);
        }

        if tools.interrupt.count() > self.interrupts_passed_on {
            self.interrupts_passed_on += 1;
            let name = &self.name;
            tools.show(&format!("Waiting for `{name}` to stop and save its state."));
            self.pass_on_interrupt();
        }
        std::thread::sleep(POLL_INTERVAL);
        Ok(None)
    }

    /// Interrupts the engine directly if it is applying under Terragrunt, and otherwise the child.
    ///
    /// Terragrunt repeats a signal after a while, which would make the engine stop without saving.
    fn pass_on_interrupt(&self) {
        let relay = self.runner.relay.as_deref();
        let applying_engine = relay.and_then(Relay::applying_process);
        let reached_engine = applying_engine.is_some_and(interrupt_group);
        if !reached_engine {
            interrupt_group(self.child.id());
        }
    }
}

/// Sends SIGINT to the process group that a process leads, and returns whether it was there.
#[cfg(unix)]
fn interrupt_group(leader: u32) -> bool {
    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;
    killpg(Pid::from_raw(leader.cast_signed()), Signal::SIGINT).is_ok()
}

/// Does nothing, because the console has sent the same Ctrl-C to every process.
#[cfg(not(unix))]
fn interrupt_group(_leader: u32) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sas_in_an_engines_error_is_not_quoted() {
        let error = r#"Get "https://a.invalid/c?se=2099&sig=Ab%2B1%3D&sv=2019": EOF"#;
        let expected = "\nGet \"https://a.invalid/c?se=2099&sig=REDACTED&sv=2019\": EOF";
        assert_eq!(quote_last_lines(error), expected);
    }
}
