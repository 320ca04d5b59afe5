//! Reports for people at a terminal, in one file for each kind of report.

mod blocks;
mod change;
mod graph;
mod orphans;
mod page;
mod scan;
mod show;
mod units;

pub use blocks::{applied, proposed_blocks, refused_blocks};
pub use change::{backups, proposal, refusal, result};
pub use graph::graph;
pub use orphans::Length;
pub use page::Page;
pub use scan::scan;
pub use show::inspection;
pub use units::units;
