//! What a command costs in requests and in runs of git. `cargo bench` measures time and memory.

mod branches;

use crate::support::*;
