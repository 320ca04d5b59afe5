//! Plans `move --only`, which gives some instances of any unit to a live one. It only reads the two
//! states and the tree, so a reviewer needs no engine.

mod build;
mod declares;
mod pair;
mod spent;

pub use build::plan;
