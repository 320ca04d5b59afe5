//! Runs one program to its end, showing its progress and passing on interrupts.
//!
//! An engine that is stopped carelessly loses track of what it has already destroyed. Most of this
//! file is there so that it always gets to save its state.

use super::relay::Relay;
use super::tools::Tools;
use crate::base::{Environment, Result};
use miette::{IntoDiagnostic, WrapErr, bail};
use regex::Regex;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::LazyLock;
use std::time::Duration;
use tempfile::NamedTempFile;

/// How often a running program is checked for new output, and the user for an interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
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

/// Hides the signature of each SAS, which an engine prints with the URL of a failed request.
fn without_signatures(line: &str) -> Cow<'_, str> {
    static SIGNATURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([?&]sig=)[A-Za-z0-9%+/=]+").expect("the pattern is valid"));
    SIGNATURE.replace_all(line, "${1}REDACTED")
}

impl Runner<'_> {
    /// Runs the program with its output hidden, and returns that. Fails unless it succeeds.
    pub fn run_quietly(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, Output::Hidden)?.into_stdout()
    }

    /// Runs the program, whose subcommand is the first argument, and waits for it to exit.
    ///
    /// Fails only if it cannot be run, or if an interrupt came and it did not succeed regardless.
    pub fn run(&self, arguments: &[&str], output: Output) -> Result<Finished> {
        self.tools.interrupt.check()?;
        let program_name = self.program.file_stem().unwrap_or_default();
        let name = format!("{} {}", program_name.display(), arguments[0]);
        // A variable's value may be a secret.
        let loggable = arguments.iter().filter(|word| !word.starts_with("-var="));
        tracing::info!(arguments = ?loggable.collect::<Vec<_>>(), folder = ?self.folder, "running {name}");

        let finished = self
            .supervise(self.command(arguments), name, output)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot run {}", self.program.display()))?;
        if !finished.succeeded {
            self.tools.interrupt.check()?;
        }
        Ok(finished)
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

    /// Starts a command, and follows its output and the user's interrupts until it exits.
    fn supervise(
        &self,
        mut command: Command,
        name: String,
        output: Output,
    ) -> io::Result<Finished> {
        let (mut stdout, stdout_writer) = OutputFile::create()?;
        let (mut stderr, stderr_writer) = OutputFile::create()?;
        let mut child = command
            .stdout(stdout_writer)
            .stderr(stderr_writer)
            .spawn()?;

        let mut interrupts_passed_on = 0;
        let status = loop {
            // The output is read after this check, so that none is missed once it has exited.
            let status = child.try_wait()?;
            for file in [&mut stdout, &mut stderr] {
                file.catch_up();
                if output == Output::Shown {
                    file.show_new_lines(&self.tools);
                }
            }
            if let Some(status) = status {
                break status;
            }

            if self.tools.interrupt.count() > interrupts_passed_on {
                interrupts_passed_on += 1;
                self.tools
                    .show(&format!("Waiting for `{name}` to stop and save its state."));
                self.pass_on_interrupt(child.id());
            }
            std::thread::sleep(POLL_INTERVAL);
        };

        Ok(Finished {
            succeeded: status.success(),
            stdout: stdout.into_text(),
            stderr: stderr.into_text(),
            name,
            output,
        })
    }

    /// Interrupts the engine directly if it is applying under Terragrunt, and otherwise the child.
    ///
    /// Terragrunt repeats a signal after a while, which would make the engine stop without saving.
    fn pass_on_interrupt(&self, child: u32) {
        let applying_engine = self.relay.as_deref().and_then(Relay::applying_process);
        let reached_engine = applying_engine.is_some_and(interrupt_group);
        if !reached_engine {
            interrupt_group(child);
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

/// A nameless temporary file that a program writes to while we read along.
///
/// A pipe would break if we were killed, and would take the engine down in the middle of a write.
struct OutputFile {
    reader: File,
    bytes: Vec<u8>,
    bytes_shown: usize,
}

impl OutputFile {
    /// Returns our end of a new file, and the program's.
    fn create() -> io::Result<(Self, Stdio)> {
        let file = NamedTempFile::new()?;
        // Opening it again gives us a position of our own, which a cloned handle would share.
        let ours = Self {
            reader: file.reopen()?,
            bytes: Vec::new(),
            bytes_shown: 0,
        };
        Ok((ours, file.into_file().into()))
    }

    /// Reads what has been written since the last call.
    fn catch_up(&mut self) {
        // Output that cannot be read is no reason to stop waiting for a running engine.
        let _ = self.reader.read_to_end(&mut self.bytes);
    }

    /// Shows the lines that are complete and have not been shown yet.
    fn show_new_lines(&mut self, tools: &Tools<'_>) {
        let unshown = &self.bytes[self.bytes_shown..];
        let Some(last_break) = unshown.iter().rposition(|&byte| byte == b'\n') else {
            return;
        };
        let complete = &unshown[..=last_break];
        for line in String::from_utf8_lossy(complete).lines() {
            tools.show(&without_signatures(line));
        }
        self.bytes_shown += complete.len();
    }

    fn into_text(self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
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
