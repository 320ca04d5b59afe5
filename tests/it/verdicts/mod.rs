//! When `destroy` is advised. Each rule has a case that it holds back, and a near one that passes.

mod branches;
mod counts;
mod doubtful_history;
mod heirs;
mod names;
mod namespaces;
mod other_views;
mod remnants;
mod scene;
mod successors;
mod unmerged;
mod workspaces;
