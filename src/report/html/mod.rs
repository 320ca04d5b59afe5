//! A scan as one HTML file that fetches nothing. The template escapes every text.

mod diagram;
mod neighbours;
mod page;

pub use page::scan;
