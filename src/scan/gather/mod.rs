//! Reads the history, the listings and the orphans. This is all the I/O of a scan.

mod block_dates;
mod blocks;
mod buckets;
mod downloads;
mod heirs;
mod merges;
mod run;
mod verdicts;

pub use run::{Breadth, Scope, gather, gather_despite_mistakes};
