//! Trees and expressions whose answers were recorded from real Terragrunt.

mod cases;
mod recheck;
mod recorded;
