//! Simulated teams, whose random histories come with the truth about every state.
//!
//! `operations` generates a script, `team` plays it on a `model` of the tree and on a `cloud`, and
//! `truth` says what each state is. `tree_writer` and `repository` put the result on the disk, and
//! `properties` holds the program's advice to the truth. docs/simulation.md defines the terms.

mod catalog;
mod changes;
mod cloud;
mod model;
mod operations;
mod properties;
mod repository;
mod tally;
mod team;
mod tree_writer;
mod trial;
mod truth;
