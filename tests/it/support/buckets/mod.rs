//! Buckets on the servers that `scripts/test` starts, reached behind tgorphan's back.
//!
//! All tests share the servers, so each bucket has a name of its own. The unit tests of `src/store`
//! include this folder too, so it imports nothing from outside it.

mod azure;
mod s3;

pub use azure::{ACCESS_KEY, AzureContainer, account_sas};
pub use s3::{KEYS, S3Bucket, S3Server};

use std::collections::BTreeMap;
use std::sync::LazyLock;
use tokio::runtime::Runtime;

/// What every test can do with a bucket on S3 or a container on Azure.
pub trait TestBucket: Send + Sync {
    /// Returns the address of an object, as tgorphan prints it.
    fn url(&self, name: &str) -> String;

    /// Returns the server's own URL.
    fn server(&self) -> String;

    /// Returns the kind of its backend, and the lines of `config` that name it.
    fn backend(&self) -> (&'static str, String);

    /// Writes as an engine with `-lock=false` does, and returns whether the server accepted that.
    fn put(&self, name: &str, text: &str) -> bool;

    /// Returns the text of every object by its name.
    fn everything(&self) -> BTreeMap<String, String>;

    /// Locks a state in every way that an engine can.
    fn lock(&self, name: &str, label: &str);

    /// Returns the label of each lock, of whatever kind.
    fn locks(&self) -> Vec<String>;

    /// Returns the names whose digest in a lock table would stop an engine.
    fn stale_digests(&self) -> Vec<String> {
        Vec::new()
    }

    /// Removes every object and every lock.
    fn clear(&self);
}

fn server_named_by(variable: &str) -> String {
    std::env::var(variable).expect("run these tests with scripts/test")
}

fn new_name() -> String {
    format!("state-{}", &uuid::Uuid::new_v4().simple().to_string()[..12])
}

fn wait<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(Box::pin(work))
}
