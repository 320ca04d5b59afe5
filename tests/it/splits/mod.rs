//! Moving some resources between units, and verifying a move.

mod blocks;
mod moving;
mod refusals;
pub mod states;
mod undoing;
mod verifying;
