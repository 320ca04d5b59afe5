//! Work that mostly waits for the network or for another program, many pieces at a time.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{Scope, ScopedJoinHandle};

/// The size of a stack that holds the deepest evaluation, also in a debug build. Every thread that
/// evaluates needs one.
pub const STACK_BYTES: usize = 64 << 20;

/// The most units that a thread takes at a time. By itself rayon cuts a long list into a few large
/// pieces, and one thread is then left alone with the last.
pub const MOST_UNITS_AT_A_TIME: usize = 64;

/// How many requests may wait at once.
const THREADS: usize = 32;

/// The global pool has one thread for each core, which is too few for work that only waits.
static WAITING: LazyLock<ThreadPool> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).build();
    pool.expect("the system can start threads")
});

static PIECES_KNOWN: AtomicU64 = AtomicU64::new(0);
static PIECES_DONE: AtomicU64 = AtomicU64::new(0);

/// How many items [`map_waiting`] has been given, and has finished. It is only for showing progress.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub done: u64,
    pub known: u64,
}

impl Pieces {
    /// Returns the counts since the program started.
    pub fn so_far() -> Self {
        Self {
            done: PIECES_DONE.load(Ordering::Relaxed),
            known: PIECES_KNOWN.load(Ordering::Relaxed),
        }
    }
}

/// Does the work for many items at a time, and returns the results in the order of the items.
pub fn map_waiting<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    PIECES_KNOWN.fetch_add(items.len() as u64, Ordering::Relaxed);
    let counted = |item: T| {
        let result = work(item);
        PIECES_DONE.fetch_add(1, Ordering::Relaxed);
        result
    };
    WAITING.install(|| items.into_par_iter().with_max_len(1).map(counted).collect())
}

/// Does the work for all the items at once, each on a thread that has room to evaluate. It returns
/// the results in the order of the items.
pub fn map_on_own_threads<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let work = &work;
    std::thread::scope(|threads| {
        let start = |item: T| start_thread(threads, move || work(item));
        let started: Vec<_> = items.into_iter().map(start).collect();
        started.into_iter().map(result_of).collect()
    })
}

/// Runs `waiting` on a thread of its own while `working` runs on this one.
pub fn while_waiting<A: Send, B>(
    waiting: impl FnOnce() -> A + Send,
    working: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|threads| {
        let waiting = start_thread(threads, waiting);
        let worked = working();
        (result_of(waiting), worked)
    })
}

/// Starts a thread that has room to evaluate.
fn start_thread<'scope, T: Send + 'scope>(
    threads: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let started = thread.spawn_scoped(threads, work);
    started.expect("the system can start threads")
}

/// Waits for a thread, and passes its panic on.
fn result_of<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    let ended = thread.join();
    ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
