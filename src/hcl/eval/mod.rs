//! The lazy evaluator.
//!
//! An expression gives a value, an error or an unknown, and a collection may hold any of them. So a
//! `run_cmd` in one attribute does not keep us from knowing the others.
//!
//! Start at `evaluator.rs`, which hands each form of expression to the file that knows it. Those
//! files evaluate their operands through the `Scope` of `scope.rs`.

mod access;
mod call;
mod conditional;
mod evaluator;
mod files;
mod host;
mod library_call;
mod loops;
mod operators;
mod records;
mod scope;
mod template;
mod try_can;

pub use evaluator::{Evaluator, evaluate_constant};
pub use host::Host;
