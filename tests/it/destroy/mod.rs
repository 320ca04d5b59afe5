//! `destroy` and `forget --only` with real Terragrunt and a real engine. The resources are files.

mod as_terragrunt;
mod configuration;
mod dependencies;
mod encrypted;
mod failures;
mod parallelism;
mod quiet_connection;
mod recreated;
mod scene;
mod selection;
mod worktrees;
