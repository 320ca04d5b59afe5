//! A scene whose states lie on S3 or on Azure.

use super::buckets::{ACCESS_KEY, AzureContainer, KEYS, S3Bucket, S3Server, TestBucket};
use super::front::Front;
use super::gcs::{Effect, Logged};
use super::scene::Scene;
use std::sync::Arc;

/// The key that gives each unit's state the name that it has on GCS.
pub const KEY: &str = "live/${path_relative_to_include()}/default.tfstate";
pub const LOCK_FILE: &str = "use_lockfile = true";

/// Where a scene keeps its states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    Gcs,
    /// On moto, with a lock file and a lock table.
    S3,
    /// With a lock file.
    Minio,
    Azure,
}

/// A `remote_state` block for a bucket. `more` is further lines of its `config`.
pub fn root_in(bucket: &dyn TestBucket, key: &str, more: &str) -> String {
    let (kind, names) = bucket.backend();
    format!(
        r#"remote_state {{
  backend = "{kind}"
  generate = {{ path = "backend.tf", if_exists = "overwrite" }}
  config = {{
    {names}
    key = "{key}"
    {more}
  }}
}}
"#
    )
}

impl Scene {
    /// Is like [`Self::new`], with the states in any cloud.
    pub fn on(cloud: Cloud) -> Self {
        match cloud {
            Cloud::Gcs => Self::new(),
            Cloud::S3 => Self::on_s3(|table| format!("{LOCK_FILE}\n{table}")).0,
            Cloud::Minio => Self::in_bucket(Arc::new(S3Bucket::new(S3Server::Minio)), LOCK_FILE),
            Cloud::Azure => Self::on_azure("").0,
        }
    }

    /// `more` is given the line that names the lock table, and returns further lines of `config`.
    pub fn on_s3(more: impl FnOnce(&str) -> String) -> (Self, Arc<S3Bucket>) {
        let bucket = Arc::new(S3Bucket::new(S3Server::Moto));
        let more = more(&bucket.table_setting());
        (Self::in_bucket(bucket.clone(), &more), bucket)
    }

    /// `more` is further lines of `config`.
    pub fn on_azure(more: &str) -> (Self, Arc<AzureContainer>) {
        let container = Arc::new(AzureContainer::new());
        (Self::in_bucket(container.clone(), more), container)
    }

    fn in_bucket(bucket: Arc<dyn TestBucket>, more: &str) -> Self {
        let mut scene = Self::new();
        scene.write("root.hcl", &root_in(bucket.as_ref(), KEY, more));
        scene.front = Some(scene.reach(bucket.as_ref()));
        scene.bucket = Some(bucket);
        scene
    }

    /// Leads every command to a bucket's server, for as long as the front is kept.
    pub fn reach(&mut self, bucket: &dyn TestBucket) -> Front {
        let front = Front::start(bucket.server());
        let url = format!("http://{}", front.address);
        if bucket.url("").starts_with("s3://") {
            self.set("AWS_ENDPOINT_URL", &url);
            self.env
                .extend(KEYS.map(|(name, value)| (name.into(), value.into())));
        } else {
            let authority = self.scratch.path().join("authority.pem");
            std::fs::write(&authority, &front.authority).unwrap();
            self.set("SSL_CERT_FILE", authority.to_str().unwrap());
            self.set("ARM_METADATA_HOST", &front.address);
            self.set("HTTPS_PROXY", &url);
            self.set("ARM_ACCESS_KEY", ACCESS_KEY);
        }
        front
    }

    /// Returns the front of its bucket. It panics on GCS.
    pub fn front(&self) -> &Front {
        self.front.as_ref().unwrap()
    }

    /// Replaces the fault in whichever cloud, and empties the log.
    pub fn inject(&self, mut fault: impl FnMut(&Logged) -> Option<Effect> + Send + 'static) {
        match &self.front {
            Some(front) => front.inject(fault),
            None => self.gcs.inject(move |_, request, _| fault(request)),
        }
    }

    /// Removes the fault, and empties the log.
    pub fn heal(&self) {
        self.inject(|_| None);
    }

    /// Returns the log of whichever cloud.
    pub fn requests(&self) -> Vec<Logged> {
        self.front
            .as_ref()
            .map_or_else(|| self.gcs.requests(), Front::requests)
    }
}
