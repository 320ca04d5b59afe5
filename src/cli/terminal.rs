//! Standard output for data. Standard error for logs, progress, prompts and complaints.

use super::arguments::Global;
use crate::base::Notice;
use crate::base::text::printable;
use crate::base::{Interrupt, Result};
use crate::change::{Console, Record};
use crate::report::{self, Page};
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use miette::{GraphicalReportHandler, GraphicalTheme};
use miette::{IntoDiagnostic, WrapErr};
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const PROGRESS_DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const USUAL_WIDTH: usize = 100;

pub struct Terminal {
    colour: ColorChoice,
    pub interrupt: Interrupt,
}

impl Terminal {
    pub fn new(options: &Global) -> Self {
        let level = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG]
            .get(usize::from(options.verbose));
        // The libraries' own logs can hold headers, so they stay off.
        let ours = Targets::new().with_target(
            env!("CARGO_CRATE_NAME"),
            *level.unwrap_or(&LevelFilter::TRACE),
        );
        let logs = tracing_subscriber::fmt::layer()
            .with_writer(io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        tracing_subscriber::registry()
            .with(logs.with_timer(tracing_subscriber::fmt::time::uptime()))
            .with(ours)
            .init();
        Self {
            colour: if options.no_color {
                ColorChoice::Never
            } else {
                ColorChoice::Auto
            },
            interrupt: Interrupt::default(),
        }
    }

    pub fn page(&self) -> Page {
        Page::new(width_of(io::stdout()))
    }

    /// Colour is kept only for a terminal that wants it.
    pub fn print(&self, text: &str) -> Result<()> {
        let colour = if io::stdout().is_terminal() {
            self.colour
        } else {
            ColorChoice::Never
        };
        written(AutoStream::new(io::stdout().lock(), colour).write_all(text.as_bytes()))
    }

    /// For formats that have no colour.
    pub fn print_plain(&self, text: &str) -> Result<()> {
        written(io::stdout().lock().write_all(text.as_bytes()))
    }

    pub fn tell(&self, text: &str) {
        let colour = if io::stderr().is_terminal() {
            self.colour
        } else {
            ColorChoice::Never
        };
        let _ = AutoStream::new(io::stderr().lock(), colour).write_all(text.as_bytes());
    }

    /// One line of another program's output.
    pub fn echo(&self, line: &str) {
        let line = anstream::adapter::strip_str(line)
            .to_string()
            .replace('\t', "    ");
        self.tell(&format!("│ {}\n", printable(&line)));
    }

    pub fn complain(&self, failure: &Notice) {
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode());
        // In a log, a message on one line can be searched for.
        let handler = handler
            .with_width(width_of(io::stderr()))
            .with_wrap_lines(io::stderr().is_terminal())
            .with_break_words(false);
        let handler = handler
            .with_word_splitter(textwrap::WordSplitter::NoHyphenation)
            .with_word_separator(textwrap::WordSeparator::AsciiSpace);
        let mut text = String::new();
        if handler.render_report(&mut text, failure).is_err() {
            text = format!("{failure}\n");
        }
        self.tell(&text);
    }

    /// Shows a spinner on a terminal, if the work takes long enough to wonder about.
    pub fn with_progress<T>(&self, first: &str, work: impl FnOnce(&dyn Fn(String)) -> T) -> T {
        let bar = ProgressBar::hidden().with_message(first.to_string());
        bar.set_style(
            ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        let (running, done) = mpsc::channel::<()>();
        std::thread::scope(|threads| {
            let bar = &bar;
            threads.spawn(move || {
                if done.recv_timeout(PROGRESS_DELAY) == Err(RecvTimeoutError::Timeout) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            });
            let _running = running;
            work(&|message| {
                tracing::info!("{message}");
                bar.set_message(message);
            })
        })
    }
}

fn width_of<S: IsTerminal>(stream: S) -> usize {
    let size = terminal_size::terminal_size().filter(|_| stream.is_terminal());
    size.map_or(USUAL_WIDTH, |(width, _)| {
        usize::from(width.0).min(USUAL_WIDTH)
    })
}

/// A reader that has seen enough, as `head` has, is no failure.
fn written(result: io::Result<()>) -> Result<()> {
    result
        .or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                Ok(())
            } else {
                Err(error)
            }
        })
        .into_diagnostic()
        .wrap_err("cannot write the output")
}

impl Console for Terminal {
    fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    fn propose(&self, record: &Record) {
        self.tell(&format!(
            "\n{}\n",
            report::change::proposal(record, Page::new(width_of(io::stderr())))
        ));
    }

    fn confirm(&self) -> bool {
        self.tell("Type yes to go on: ");
        let (sender, answer) = mpsc::channel();
        // The read cannot be cancelled, so it is left behind if a signal comes first.
        std::thread::spawn(move || sender.send(io::stdin().lines().next()));
        let line = loop {
            match answer.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) if self.interrupt.count() == 0 => {}
                answer => break answer.ok().flatten().and_then(|line| line.ok()),
            }
        };
        self.tell("\n");
        line.is_some_and(|line| line.trim() == "yes") && self.interrupt.count() == 0
    }

    fn catch_signals(&self) -> Result<()> {
        let listening = "cannot listen for signals";
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .into_diagnostic()
            .wrap_err(listening)?;
        let signals = runtime
            .block_on(async { signals() })
            .into_diagnostic()
            .wrap_err(listening)?;
        for mut signal in signals {
            let interrupt = self.interrupt.clone();
            runtime.spawn(async move {
                while signal.recv().await.is_some() {
                    interrupt.raise();
                }
            });
        }
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(())
    }
}

#[cfg(unix)]
fn signals() -> io::Result<Vec<tokio::signal::unix::Signal>> {
    use tokio::signal::unix::{SignalKind, signal};
    [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ]
    .into_iter()
    .map(signal)
    .collect()
}

#[cfg(windows)]
fn signals() -> io::Result<Vec<tokio::signal::windows::CtrlC>> {
    Ok(vec![tokio::signal::windows::ctrl_c()?])
}
