mod audit;
mod base;
mod git;
mod hcl;
mod history;
mod state;
mod store;
mod tree;
fn main() {}
