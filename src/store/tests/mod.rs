//! One contract suite for every store: GCS through the real client, the mirror, and a store in
//! memory that locks in each of the three ways that the engines' backends do.

#[allow(dead_code, unused_imports)]
#[path = "../../../tests/it/support/gcs/mod.rs"]
mod gcs_server;
mod memory;
mod reading;
mod rigs;
mod writing;
