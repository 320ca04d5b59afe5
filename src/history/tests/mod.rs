//! Small histories in real repositories, and what is found in them.

mod facts;
mod heirs;
mod renames;
mod repo;
mod traces;
