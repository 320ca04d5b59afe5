//! A fault at every request of every command that changes a bucket.
//!
//! Each sweep counts the requests of an undisturbed run, so none depends on their number or order.

pub mod injection;
mod outages;
mod side_by_side;
mod splitting;
mod with_engine;
mod without_engine;
