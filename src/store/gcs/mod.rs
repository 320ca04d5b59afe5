//! Google Cloud Storage, through Google's own client.

mod access;
mod client;
mod cloud;
mod control;
mod credentials;
mod errors;
mod keys;
mod locked;
mod store;

pub use cloud::Gcs;
