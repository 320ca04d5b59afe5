//! `apply`, saved plans, and `check --base` as the review of a pull request.

mod faults;
mod misplaced;
mod output;
#[cfg(unix)]
mod prompt;
mod related_blocks;
mod review;
mod rounds;
mod saved_plans;
mod scene;
mod waiting;
mod with_engine;
