//! Runs one program to its end, showing its progress and passing on interrupts.

use super::Tools;
use super::relay::Relay;
use crate::base::{Environment, Error, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;
use tempfile::NamedTempFile;

const POLL: Duration = Duration::from_millis(20);
const QUOTED_LINES: usize = 25;

#[derive(Clone)]
pub struct Runner<'a> {
    pub tools: &'a Tools<'a>,
    pub program: PathBuf,
    pub folder: PathBuf,
    pub environment: Environment,
    /// Where the program is Terragrunt, and we stand in for its engine.
    pub relay: Option<Arc<Relay>>,
}

pub struct Finished {
    pub succeeded: bool,
    pub errors: String,
    output: String,
    name: String,
    shown: bool,
}

impl Finished {
    /// What it printed, if it succeeded.
    pub fn output(self) -> Result<String> {
        if self.succeeded {
            return Ok(self.output);
        }
        let lines: Vec<&str> = self
            .errors
            .lines()
            .filter(|line| !line.trim().is_empty() && !self.shown)
            .collect();
        let last = lines[lines.len().saturating_sub(QUOTED_LINES)..]
            .iter()
            .map(|line| format!("\n{line}"));
        Err(Error::msg(format!(
            "`{}` failed{}",
            self.name,
            last.collect::<String>()
        )))
    }
}

/// Output goes to a file and not to a pipe, so that the engine can finish its write even if we are killed.
struct Tail {
    reader: std::fs::File,
    bytes: Vec<u8>,
    shown: usize,
}

impl Tail {
    fn new() -> std::io::Result<(Self, Stdio)> {
        let file = NamedTempFile::new()?;
        Ok((
            Self {
                reader: file.reopen()?,
                bytes: Vec::new(),
                shown: 0,
            },
            file.into_file().into(),
        ))
    }

    fn follow(&mut self, echo: &dyn Fn(&str)) {
        let _ = self.reader.read_to_end(&mut self.bytes);
        let end = self.bytes[self.shown..]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(self.shown, |last| self.shown + last + 1);
        String::from_utf8_lossy(&self.bytes[self.shown..end])
            .lines()
            .for_each(echo);
        self.shown = end;
    }
}

impl Runner<'_> {
    pub fn quietly(&self, arguments: &[&str]) -> Result<String> {
        self.attempt(arguments, false)?.output()
    }

    pub fn attempt(&self, arguments: &[&str], shown: bool) -> Result<Finished> {
        let interrupt = &self.tools.interrupt;
        interrupt.check()?;
        let name = format!(
            "{} {}",
            self.program.file_stem().unwrap_or_default().display(),
            arguments[0]
        );
        tracing::info!(?arguments, folder = ?self.folder, "running {name}");
        let running = format!("cannot run {}", self.program.display());
        let ((mut output, stdout), (mut errors, stderr)) = (
            Tail::new()
                .into_diagnostic()
                .wrap_err_with(|| running.clone())?,
            Tail::new()
                .into_diagnostic()
                .wrap_err_with(|| running.clone())?,
        );
        let mut command = self.environment.command(&self.program);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("PWD", &self.folder)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr);
        // In a group of its own it hears of a Ctrl-C once, from us. A second would make it stop without saving.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .spawn()
            .into_diagnostic()
            .wrap_err_with(|| running.clone())?;

        let mut passed_on = 0;
        let status = loop {
            let status = child
                .try_wait()
                .into_diagnostic()
                .wrap_err_with(|| running.clone())?;
            for tail in [&mut output, &mut errors] {
                tail.follow(&|line| {
                    if shown {
                        (self.tools.echo)(line)
                    }
                });
            }
            if let Some(status) = status {
                break status;
            }
            if interrupt.count() > passed_on {
                passed_on += 1;
                (self.tools.echo)(&format!("Waiting for `{name}` to stop and save its state."));
                // Terragrunt would repeat the signal after a while, so an engine that is applying gets it directly.
                let engine = self
                    .relay
                    .as_ref()
                    .and_then(|relay| relay.applying_process());
                if !engine.is_some_and(interrupt_group) {
                    interrupt_group(child.id());
                }
            }
            std::thread::sleep(POLL);
        };
        if !status.success() {
            interrupt.check()?;
        }
        let text = |tail: Tail| String::from_utf8_lossy(&tail.bytes).into_owned();
        Ok(Finished {
            succeeded: status.success(),
            output: text(output),
            errors: text(errors),
            name,
            shown,
        })
    }
}

#[cfg(unix)]
fn interrupt_group(leader: u32) -> bool {
    use nix::sys::signal::{Signal, killpg};
    killpg(
        nix::unistd::Pid::from_raw(leader.cast_signed()),
        Signal::SIGINT,
    )
    .is_ok()
}

/// The console has sent it the same Ctrl-C.
#[cfg(not(unix))]
fn interrupt_group(_: u32) -> bool {
    true
}
