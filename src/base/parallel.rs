//! Work that mostly waits for the network, many pieces at a time.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// How many requests may wait at once.
const THREADS: usize = 32;

/// The global pool has one thread for each core, which is too few for work that only waits.
static WAITING: LazyLock<ThreadPool> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).build();
    pool.expect("the system can start threads")
});

/// Does the work for many items at a time, and returns the results in the order of the items.
pub fn map_waiting<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    if items.len() <= 1 {
        return items.into_iter().map(work).collect();
    }
    WAITING.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
}

/// Runs `waiting` on a thread of its own while `working` runs on this one.
pub fn while_waiting<A: Send, B>(
    waiting: impl FnOnce() -> A + Send,
    working: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|threads| {
        let waiting = threads.spawn(waiting);
        let worked = working();
        match waiting.join() {
            Ok(waited) => (waited, worked),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    })
}
