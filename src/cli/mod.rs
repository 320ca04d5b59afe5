//! The command line. Only this folder reads the environment, prints or asks, and it holds no rule
//! about states.

mod arguments;
mod changing;
mod commands;
mod context;
mod exit;
mod flags;
mod progress;
mod scanning;
mod start;
mod stderr;
mod terminal;

pub use start::main;
