//! Each store under test, with a way to reach its bucket behind the store's back.

use super::buckets::{ACCESS_KEY, AzureContainer, KEYS, S3Bucket, S3Server, TestBucket};
use super::gcs_server;
use super::settings::{Pairs, connection, environment};
use crate::backend::{Address, Bucket, StateGroup, StateRef};
use crate::store::azure::open_emulator;
use crate::store::clouds::Clouds;
use crate::store::connection::Standing;
use crate::store::contract::WritableStore;
use std::sync::Arc;

const GCS_BUCKET: &str = "bucket";

type Opener = Box<dyn Fn(&Bucket) -> Arc<dyn WritableStore>>;

enum Backdoor {
    Gcs(gcs_server::Gcs),
    Other(Box<dyn TestBucket>),
}

/// A store whose bucket starts empty.
pub struct Rig {
    pub store: Arc<dyn WritableStore>,
    pub bucket: Bucket,
    /// Opens any bucket on the same server.
    pub open: Opener,
    backdoor: Backdoor,
}

impl Rig {
    pub fn gcs() -> Self {
        let server = gcs_server::Gcs::start();
        server.server().store.ensure_bucket(GCS_BUCKET);
        server.server().store.page_size = Some(2);
        let url = format!("gs://{GCS_BUCKET}");
        let open = opener(&[], &[("STORAGE_EMULATOR_HOST", &server.url)]);
        Self::new(&url, open, Backdoor::Gcs(server))
    }

    pub fn s3_with_lock_table() -> Self {
        let bucket = S3Bucket::new(S3Server::Moto);
        let table = bucket.name.clone();
        Self::s3(bucket, &[("dynamodb_table", &table)])
    }

    pub fn s3_with_lock_file() -> Self {
        Self::s3(S3Bucket::new(S3Server::Moto), &[("use_lockfile", "true")])
    }

    pub fn minio() -> Self {
        Self::s3(S3Bucket::new(S3Server::Minio), &[("use_lockfile", "true")])
    }

    fn s3(bucket: S3Bucket, arguments: Pairs<'_>) -> Self {
        let variables = [KEYS[0], KEYS[1], ("AWS_ENDPOINT_URL", &bucket.server())];
        let open = opener(arguments, &variables);
        Self::new(&bucket.url(""), open, Backdoor::Other(Box::new(bucket)))
    }

    pub fn azure() -> Self {
        let container = AzureContainer::new();
        let account = format!("{}/{}", container.server(), container.account);
        let open: Opener =
            Box::new(move |bucket| Arc::new(open_emulator(&account, ACCESS_KEY, bucket)));
        Self::new(
            &container.url(""),
            open,
            Backdoor::Other(Box::new(container)),
        )
    }

    fn new(url: &str, open: Opener, backdoor: Backdoor) -> Self {
        let bucket = Address::parse(url).unwrap().bucket;
        Self {
            store: open(&bucket),
            bucket,
            open,
            backdoor,
        }
    }

    /// Returns the address of an object in the bucket.
    pub fn at(&self, name: &str) -> Address {
        self.bucket.object(name)
    }

    /// Returns the state with this object's name.
    pub fn state(&self, name: &str) -> StateRef {
        StateRef::at(&self.at(name)).unwrap()
    }

    /// Writes with no regard for locks, and returns whether the bucket accepted that.
    pub fn put(&self, name: &str, text: &str) -> bool {
        match &self.backdoor {
            Backdoor::Gcs(server) => {
                server.put(GCS_BUCKET, name, text);
                true
            }
            Backdoor::Other(bucket) => bucket.put(name, text),
        }
    }

    /// Returns the name of everything in the bucket, whatever the store makes of it.
    pub fn names(&self) -> Vec<String> {
        match &self.backdoor {
            Backdoor::Gcs(server) => server.objects(GCS_BUCKET).into_keys().collect(),
            Backdoor::Other(bucket) => bucket.everything().into_keys().collect(),
        }
    }

    /// Returns what the store reads at a name, if anything is there.
    pub fn text(&self, name: &str) -> Option<String> {
        let object = self.store.stat(&self.at(name)).unwrap()?;
        let mut text = String::new();
        let read = self.store.read(&object, &mut |bytes| {
            text = std::io::read_to_string(bytes)?;
            Ok(())
        });
        read.unwrap();
        Some(text)
    }
}

/// Opens buckets in each of which one live unit has these backend settings.
fn opener(arguments: Pairs<'_>, variables: Pairs<'_>) -> Opener {
    let clouds = Clouds::new(&environment(variables)).unwrap();
    let connection = connection(arguments);
    Box::new(move |bucket| {
        let group = StateGroup::at(&bucket.object("unit/default.tfstate"));
        clouds.learn(&group, Standing::Live, true, || connection.clone());
        clouds.open(bucket, &connection).unwrap()
    })
}

/// Makes a module of tests out of each function that takes a [`Rig`], with one test for each store.
macro_rules! on_every_store {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::store::tests::rigs::Rig;

            #[test]
            fn gcs() {
                super::$test(&Rig::gcs());
            }

            #[test]
            #[ignore = "needs moto"]
            fn s3_with_lock_table() {
                super::$test(&Rig::s3_with_lock_table());
            }

            #[test]
            #[ignore = "needs moto"]
            fn s3_with_lock_file() {
                super::$test(&Rig::s3_with_lock_file());
            }

            #[test]
            #[ignore = "needs MinIO"]
            fn minio() {
                super::$test(&Rig::minio());
            }

            #[test]
            #[ignore = "needs Azurite"]
            fn azure() {
                super::$test(&Rig::azure());
            }
        }
    )+};
}
pub(super) use on_every_store;
