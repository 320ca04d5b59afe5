//! Plans the changes that need an engine: `destroy`, and `forget --only`.

mod build;
mod kept;
mod links;
mod notes;
mod order;
mod orphans;
mod treatments;

pub use build::{DeclaredDestroy, kept_by_block, plan, plan_declared, plan_forget_only};
pub use kept::kept_by_settings;
pub use treatments::for_destroy;
