//! A job summary or a pull-request comment.

mod blocks;
mod escape;
mod scan;
mod size;

pub use blocks::applied;
pub use scan::scan;
