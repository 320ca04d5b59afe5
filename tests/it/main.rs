//! Every test that drives the binary.
//!
//! Those that need Terragrunt and an engine are `#[ignore]`d, and `scripts/test` runs them.

#![allow(clippy::unwrap_used)]

mod adoption;
mod alive;
mod applying;
mod bucket;
mod changes;
mod checkouts;
mod clouds;
mod conformance;
mod costs;
mod declarations;
mod destroy;
mod every_cloud;
mod exit_codes;
mod expiry;
mod faults;
mod findings;
mod guards;
mod history;
mod layers;
mod manual;
mod node_pools;
mod odd_trees;
mod other_owners;
mod output;
mod preflight;
#[cfg(unix)]
mod prompt;
mod reports;
mod resolution;
mod settings;
mod splits;
mod support;
mod teams;
mod triage;
mod verdicts;
