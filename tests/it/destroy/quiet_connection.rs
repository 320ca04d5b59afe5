//! A destroy that takes longer than the network remembers a quiet connection.

use super::scene::scene;
use crate::support::engines::{data, on_destroy};
use crate::support::*;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

const FORGETS_AFTER: Duration = Duration::from_secs(8);

/// Starts a proxy for a server on loopback, and returns its URL.
fn forgetful_proxy(server_url: &str) -> String {
    let server = server_url.trim_start_matches("http://").to_string();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&server).unwrap();
            thread::spawn(move || forward(client, server));
        }
    });
    url
}

/// Drops all that a client sends after a long silence, and tells neither end. The engine's own
/// connections are spared.
fn forward(mut client: TcpStream, mut server: TcpStream) -> io::Result<()> {
    let (mut replies, mut back) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut replies, &mut back));

    let mut buffer = [0; 8192];
    let mut length = client.read(&mut buffer)?;
    let is_ours = !String::from_utf8_lossy(&buffer).contains("gl-go/");
    let mut is_forgotten = false;
    while length > 0 {
        if !is_forgotten {
            server.write_all(&buffer[..length])?;
        }
        let quiet_since = Instant::now();
        length = client.read(&mut buffer)?;
        is_forgotten |= is_ours && quiet_since.elapsed() > FORGETS_AFTER;
    }
    Ok(())
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_state_and_the_lock_are_removed_after_a_long_silence() {
    let mut scene = scene();
    let sleep = format!("sleep {}", FORGETS_AFTER.as_secs() + 1);
    scene.deploy("app", &data("x", &on_destroy(&sleep)), "");
    scene.delete(&["app"]);
    let proxy = forgetful_proxy(&scene.gcs.url);
    scene.set("STORAGE_EMULATOR_HOST", &proxy);

    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.names(), NONE);
}
