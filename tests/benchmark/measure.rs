//! Time and peak memory of a command. Each function panics if the command fails.

use crate::support::*;
use std::process::{Command, Stdio};
use std::time::Instant;

/// How many runs a time is the median of.
const RUNS: usize = 7;

/// The flag with which this program is run again, to measure one run of tgorphan.
pub const PEAK_OF: &str = "--peak-of";

/// Returns the median wall-clock time of the command, whose output is thrown away.
pub fn median_seconds(runs: usize, command: &mut Command) -> f64 {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        let status = command.status().unwrap();
        times.push(started.elapsed().as_secs_f64());
        assert!(status.success());
    }
    median(times)
}

/// Returns the median time of a tgorphan command with `--format json`.
pub fn seconds(scene: &Scene, arguments: &str) -> f64 {
    let mut command = scene.command(BINARY, &format!("{arguments} --format json"));
    median_seconds(RUNS, &mut command)
}

/// Returns the median times of a tgorphan command and of a shell's. They are run in turns, so that
/// a machine whose speed drifts slows both alike.
pub fn seconds_beside_shell(scene: &Scene, arguments: &str, for_shell: &str) -> (f64, f64) {
    let mut ours = scene.command(BINARY, &format!("{arguments} --format json"));
    let mut shell = scene.command("sh", for_shell);
    let in_turn = |_| (median_seconds(1, &mut ours), median_seconds(1, &mut shell));
    let (our_times, shell_times) = (0..RUNS).map(in_turn).unzip();
    (median(our_times), median(shell_times))
}

/// The seconds that one run takes, with all the programs that it starts.
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
}

impl Cost {
    /// Runs a command, which must exit with this code.
    pub fn of(command: &mut Command, code: i32) -> Self {
        let (started, cpu_before) = (Instant::now(), cpu_of_children());
        Ran::of(command).exits(code);
        Self {
            cpu: cpu_of_children() - cpu_before,
            wall: started.elapsed().as_secs_f64(),
        }
    }
}

/// Returns the median processor time of a tgorphan command.
pub fn cpu_seconds(scene: &Scene, arguments: &str) -> f64 {
    let mut command = scene.command(BINARY, arguments);
    median((0..RUNS).map(|_| Cost::of(&mut command, 0).cpu).collect())
}

#[cfg(unix)]
fn cpu_of_children() -> f64 {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

#[cfg(not(unix))]
fn cpu_of_children() -> f64 {
    panic!("processor time is measured only on Unix")
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Returns the peak resident memory of a tgorphan command.
///
/// A fresh copy of this program runs it, because the system keeps one peak for all children.
pub fn megabytes(scene: &Scene, arguments: &str) -> f64 {
    let own = std::env::current_exe().unwrap();
    let mut command = scene.command(own.to_str().unwrap(), &format!("{PEAK_OF} {arguments}"));
    let printed = Ran::of(&mut command).exits(0).out;
    printed.trim().parse().unwrap()
}

/// Runs tgorphan once, and prints its peak in megabytes. This is what [`PEAK_OF`] does.
#[cfg(unix)]
pub fn print_peak(arguments: &[String]) {
    use nix::sys::resource::{UsageWho, getrusage};

    let mut command = Command::new(BINARY);
    let status = command.args(arguments).stdout(Stdio::null()).status();
    assert!(status.unwrap().success());

    let bytes_per_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let bytes = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() * bytes_per_unit;
    println!("{}", bytes as f64 / 1e6);
}
