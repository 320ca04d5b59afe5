//! The binary on a real pseudo-terminal, 80 columns wide.

use super::{BINARY, Scene, wait_until};
use pty_process::blocking::{Command, Pty};
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

pub struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Scene {
    pub fn on_terminal(&self, arguments: &str) -> Terminal {
        let (pty, other_end) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(24, 80)).unwrap();
        let command = Command::new(BINARY)
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.repo);
        let child = command
            .env_clear()
            .envs(&self.env)
            .env("TERM", "xterm")
            .spawn(other_end)
            .unwrap();
        let (pty, screen) = (Arc::new(pty), Arc::new(Mutex::new(Vec::new())));
        let (from, to) = (pty.clone(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = (&*from).read(&mut buffer) {
                to.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Terminal {
            pty,
            child,
            screen,
            reader,
        }
    }
}

impl Terminal {
    pub fn wait_for(self, text: &str) -> Self {
        wait_until(|| String::from_utf8_lossy(&self.screen.lock().unwrap()).contains(text));
        self
    }

    pub fn send(self, keys: &str) -> Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// The exit code, and all that was shown.
    pub fn finish(mut self) -> (Option<i32>, String) {
        let code = self.child.wait().unwrap().code();
        self.reader.join().unwrap();
        let screen = String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned();
        (code, screen)
    }
}
