//! Google Cloud Storage, through Google's own client and its JSON API.

mod access;
mod client;
mod cloud;
mod credentials;
mod errors;
mod json_api;
mod keys;
mod listing;
mod locked;
mod resource;
mod store;
mod transfers;
mod writing;

pub use cloud::Gcs;
