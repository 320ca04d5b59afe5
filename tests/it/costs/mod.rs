//! What a command costs in requests and in runs of other programs. `cargo bench` measures time and
//! memory.

mod branches;
mod downloads;
#[cfg(unix)]
mod engine;
mod listings;

use crate::support::*;

/// Returns the names that the requests of one kind were for, since the log was last emptied.
fn requested(scene: &Scene, op: &str) -> Vec<String> {
    let requests = scene.gcs.requests().into_iter();
    let of_kind = requests.filter(|request| request.op == op);
    of_kind.map(|request| request.object).collect()
}
