mod base;
mod git;
mod hcl;
mod state;
mod tree;
fn main() {}
