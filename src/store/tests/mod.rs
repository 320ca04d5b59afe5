//! One contract suite for every store, each through its real client: GCS, S3 with each kind of
//! lock, a store that ignores conditions, and Azure. The mirror keeps the reader's half of it.

#[allow(dead_code, unused_imports)]
#[path = "../../../tests/it/support/buckets/mod.rs"]
mod buckets;
#[allow(dead_code, unused_imports)]
#[path = "../../../tests/it/support/gcs/mod.rs"]
mod gcs_server;
mod reading;
mod rigs;
pub mod settings;
mod writing;
