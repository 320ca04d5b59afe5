//! `destroy` and `forget --only` with real Terragrunt and a real engine. The resources are files.

mod configuration;
mod failures;
mod scene;
mod selection;
