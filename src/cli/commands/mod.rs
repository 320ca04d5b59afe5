//! One file for each command, with its flags. The comments on the flags are their help texts.

pub mod apply;
pub mod check;
pub mod declare;
pub mod destroy;
pub mod forget;
pub mod graph;
pub mod move_states;
pub mod plan;
pub mod preflight;
pub mod prune;
pub mod restore;
pub mod show;
pub mod units;
pub mod unlock;
