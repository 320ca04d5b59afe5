//! The binary on a real pseudo-terminal.

use super::files::BINARY;
use super::scene::Scene;
use super::waiting::wait_until;
use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use regex::Regex;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

/// The width of the terminal, which is less than tgorphan uses when it has none.
pub const COLUMNS: u16 = 80;
pub const CTRL_C: &str = "\u{3}";
pub const CTRL_D: &str = "\u{4}";
/// The words with which tgorphan asks whether to go on.
pub const PROMPT: &str = "Type yes";

/// A run of tgorphan that a test can watch and type into.
pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

/// What a run on a terminal left.
pub struct Screen {
    /// The exit code, unless a signal ended the run.
    pub code: Option<i32>,
    /// All that was shown, without escape sequences. A line that was drawn over is a line too.
    pub text: String,
    /// Whether any escape sequence set a colour or a style, as opposed to moving the cursor.
    pub has_colour: bool,
}

impl Scene {
    /// Starts tgorphan in the repository's root, with the terminal as all three of its streams.
    pub fn on_terminal(&self, arguments: &str) -> Terminal {
        let (pty, other_end) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(24, COLUMNS)).unwrap();
        let child = Command::new(BINARY)
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.repo)
            .env_clear()
            .envs(&self.env)
            .env("TERM", "xterm")
            .spawn(other_end)
            .unwrap();

        let pty = Arc::new(pty);
        let output = Arc::new(Mutex::new(Vec::new()));
        let reader = std::thread::spawn({
            let pty = pty.clone();
            let output = output.clone();
            move || copy_until_closed(&pty, &output)
        });
        Terminal {
            pty,
            child,
            output,
            reader,
        }
    }
}

/// On Linux a read fails, instead of giving nothing, once the other end is closed.
fn copy_until_closed(mut pty: &Pty, output: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = pty.read(&mut buffer) {
        output.lock().unwrap().extend(&buffer[..length]);
    }
}

fn text_of(output: &Mutex<Vec<u8>>) -> String {
    String::from_utf8_lossy(&output.lock().unwrap()).into_owned()
}

impl Terminal {
    /// Waits until this text has been shown, and panics if it never is.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        wait_until(|| text_of(&self.output).contains(text));
    }

    /// Types these keys.
    pub fn send(&self, keys: &str) {
        let mut pty = &*self.pty;
        pty.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for the run to end.
    pub fn finish(mut self) -> Screen {
        let code = self.child.wait().unwrap().code();
        self.reader.join().unwrap();
        let raw = text_of(&self.output);
        let any_sequence = Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").unwrap();
        let colour_sequence = Regex::new(r"\x1b\[[0-9;]*m").unwrap();
        let text = any_sequence.replace_all(&raw, "");
        Screen {
            code,
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
            has_colour: colour_sequence.is_match(&raw),
        }
    }
}
