//! The one way to standard error. Names from trees and buckets, and other programs' output, end up
//! there, so nothing that is written may be a command to a CI runner.

use crate::base::text::{printable, shortened, without_ci_commands};
use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal, Write};

/// How much is shown of one line of a log, of a panic, or of another program's output.
pub const MOST_LINE_CHARACTERS: usize = 4_000;

/// Writes text, and keeps its colours only for a terminal that wants them. If that fails there is
/// nobody left to tell, so it cannot fail.
pub fn write(text: &str, colour: ColorChoice) {
    let stderr = io::stderr().lock();
    let keeps_colour = colour != ColorChoice::Never
        && stderr.is_terminal()
        && AutoStream::choice(&stderr) != ColorChoice::Never;
    // Colours go first, because one in the middle of a command would hide it from the rule.
    let shown = if keeps_colour {
        text.to_string()
    } else {
        strip_str(text).to_string()
    };
    let _ = AutoStream::new(stderr, colour).write_all(without_ci_commands(&shown).as_bytes());
}

/// Takes the log's entries, each of which arrives in one piece, and writes each as one line.
pub struct Log;

impl Write for Log {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        write_line(&String::from_utf8_lossy(entry));
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends the messages of panics this way too, since they may quote the input that caused them.
pub fn take_over_panics() {
    std::panic::set_hook(Box::new(|panic| {
        write_line(&format!("tgorphan {panic}"));
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            write(&backtrace.to_string(), ColorChoice::Never);
        }
    }));
}

fn write_line(text: &str) {
    let plain = strip_str(text.trim_end()).to_string();
    let line = shortened(&plain, MOST_LINE_CHARACTERS);
    write(&format!("{}\n", printable(&line)), ColorChoice::Never);
}
