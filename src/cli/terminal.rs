//! Standard output is for data. Standard error is for logs, progress, prompts and complaints.

use super::flags::Global;
use super::progress::Progress;
use super::stderr::{self, MOST_LINE_CHARACTERS};
use crate::apply::{BlockRecord, Console, Record};
use crate::base::text::{printable, shortened};
use crate::base::{Interrupt, Notice, Result};
use crate::report::model::{BlockEntry, ChangeReport};
use crate::report::text::{self, Page};
use anstream::{AutoStream, ColorChoice};
use miette::{GraphicalReportHandler, GraphicalTheme, IntoDiagnostic, WrapErr};
use std::any::Any;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// How often a prompt looks for a signal.
const TICK: Duration = Duration::from_millis(100);
/// The width of text in a file or a pipe, and the most that a terminal gets.
const USUAL_WIDTH: usize = 100;

/// The process's standard streams and signals.
pub struct Terminal {
    colour: ColorChoice,
    pub interrupt: Interrupt,
    /// The process can have only one handler, and a change may start more than once.
    catches_signals: AtomicBool,
}

impl Terminal {
    /// Starts logging, so it may be called only once.
    pub fn new(options: &Global) -> Self {
        start_logging(options.verbose);
        stderr::take_over_panics();
        Self {
            colour: if options.no_color {
                ColorChoice::Never
            } else {
                ColorChoice::Auto
            },
            interrupt: Interrupt::default(),
            catches_signals: AtomicBool::new(false),
        }
    }

    /// Returns an empty page that is as wide as standard output.
    pub fn page(&self) -> Page {
        Page::new(width_of(&io::stdout()))
    }

    fn colour_for(&self, stream: &impl IsTerminal) -> ColorChoice {
        if stream.is_terminal() {
            self.colour
        } else {
            ColorChoice::Never
        }
    }

    /// Writes to standard output, and keeps colour only for a terminal that wants it.
    pub fn print(&self, text: &str) -> Result<()> {
        let colour = self.colour_for(&io::stdout());
        write_output(AutoStream::new(io::stdout().lock(), colour), text)
    }

    /// Writes a format that has no colour to standard output, byte for byte.
    pub fn print_plain(&self, text: &str) -> Result<()> {
        write_output(io::stdout().lock(), text)
    }

    /// Writes to standard error. If that fails there is nobody left to tell, so it cannot fail.
    pub fn tell(&self, text: &str) {
        stderr::write(text, self.colour);
    }

    /// Shows one line of another program's output, without its colours.
    pub fn echo(&self, line: &str) {
        let line = anstream::adapter::strip_str(line).to_string();
        let line = line.replace('\t', "    ");
        let line = shortened(&line, MOST_LINE_CHARACTERS);
        self.tell(&format!("│ {}\n", printable(&line)));
    }

    /// Shows an error or a warning, with its excerpt and its hint.
    pub fn complain(&self, notice: &Notice) {
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
            .with_width(width_of(&io::stderr()))
            // In a log, a message on one line can be searched for.
            .with_wrap_lines(io::stderr().is_terminal())
            .with_break_words(false)
            .with_word_splitter(textwrap::WordSplitter::NoHyphenation)
            .with_word_separator(textwrap::WordSeparator::AsciiSpace);
        let mut text = String::new();
        if handler.render_report(&mut text, notice).is_err() {
            text = format!("{notice}\n");
        }
        self.tell(&text);
    }

    /// Shows several errors or warnings.
    pub fn complain_of_each<'a>(&self, notices: impl IntoIterator<Item = &'a Notice>) {
        for notice in notices {
            self.complain(notice);
        }
    }

    /// Shows progress, if the work takes long enough to wonder about. The work is handed a function
    /// that changes the message.
    pub fn with_progress<T>(&self, message: &str, work: impl FnOnce(&dyn Fn(String)) -> T) -> T {
        let progress = Progress::start(message);
        work(&|message| progress.say(message))
    }

    /// Returns the next line of standard input, or `None` at its end or on a signal.
    fn read_answer(&self) -> Option<String> {
        let (sender, answer) = mpsc::channel();
        // The read cannot be cancelled, so its thread is left behind if a signal comes first.
        std::thread::spawn(move || sender.send(io::stdin().lines().next()));
        while !self.interrupt.is_raised() {
            match answer.recv_timeout(TICK) {
                Ok(line) => return line?.ok(),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        None
    }
}

impl Console for Terminal {
    fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    fn propose(&self, record: &Record) {
        let page = Page::new(width_of(&io::stderr()));
        let proposal = text::proposal(&ChangeReport::of(record), page);
        self.tell(&format!("\n{proposal}\n"));
    }

    fn propose_blocks(&self, blocks: &[BlockRecord]) {
        let page = Page::new(width_of(&io::stderr()));
        let blocks: Vec<BlockEntry> = blocks.iter().map(BlockEntry::of).collect();
        self.tell(&format!("\n{}\n", text::proposed_blocks(&blocks, page)));
    }

    fn warn(&self, warning: &Notice) {
        self.complain(warning);
    }

    fn show_progress(&self, message: &str) -> Box<dyn Any> {
        Box::new(Progress::start(message))
    }

    fn confirm(&self) -> bool {
        self.tell("Type yes to go on: ");
        let answer = self.read_answer();
        self.tell("\n");
        answer.is_some_and(|line| line.trim() == "yes") && !self.interrupt.is_raised()
    }

    fn catch_signals(&self) -> Result<()> {
        if self.catches_signals.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let interrupt = self.interrupt.clone();
        ctrlc::set_handler(move || interrupt.raise())
            .into_diagnostic()
            .wrap_err("cannot listen for signals")
    }
}

fn start_logging(verbosity: u8) {
    let level = match verbosity {
        0 => LevelFilter::WARN,
        1 => LevelFilter::INFO,
        2 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    // The libraries' own logs can hold headers, so they stay off.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let to_stderr = tracing_subscriber::fmt::layer()
        .with_writer(|| stderr::Log)
        .with_target(false)
        .log_internal_errors(false)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    tracing_subscriber::registry()
        .with(to_stderr)
        .with(only_ours)
        .init();
}

fn width_of(stream: &impl IsTerminal) -> usize {
    match terminal_size::terminal_size() {
        Some((width, _)) if stream.is_terminal() => usize::from(width.0).min(USUAL_WIDTH),
        _ => USUAL_WIDTH,
    }
}

fn write_output(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()) {
        // A reader that has seen enough, as `head` has, is no failure.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written
            .into_diagnostic()
            .wrap_err("cannot write the output"),
    }
}
