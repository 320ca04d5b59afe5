//! Reads the history, the listings and the orphans. This is all the I/O of a scan.
//!
//! `forecast` does as much of a scan as git alone allows, for `declare`.

mod aws_caller;
mod block_dates;
mod blocks;
mod buckets;
mod downloads;
mod forecast;
mod heirs;
mod lister;
mod merges;
mod run;
mod verdicts;

pub use aws_caller::with_aws_caller;
pub use forecast::{Departure, Handover, forecast};
pub use run::{Breadth, Scope, gather, gather_despite_mistakes};
pub use verdicts::OtherBranches;
