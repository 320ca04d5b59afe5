//! Snapshots of all that the commands print: every format, every refusal and the common errors.

mod changes;
mod destroy;
mod errors;
mod refusals;
mod reports;
mod scenes;
