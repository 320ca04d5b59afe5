//! The commands that change a bucket.

mod bulk;
mod commands;
mod left_locks;
mod undo;
