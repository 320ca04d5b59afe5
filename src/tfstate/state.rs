//! What is kept of one state, and how it compares with another.

use super::content::Content;
use super::instance::Instance;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What is kept of a state file. Unless it is legible, only `content`, `flaw` and `digest` are set.
#[derive(Clone, Debug)]
pub struct State {
    /// What it holds.
    pub content: Content,
    /// The version of the file's format, which is 3 up to Terraform 0.11 and 4 since.
    pub version: u64,
    /// The ID that the state got when it was created. A copy has the same one.
    pub lineage: String,
    /// The number that the engines raise whenever they write a change.
    pub serial: u64,
    /// The managed instances, sorted by address, with the current object before any deposed one.
    pub instances: Arc<Vec<Instance>>,
    /// Its data sources. Only [`Detail::Full`](super::Detail) keeps them.
    pub data_sources: Arc<Vec<Instance>>,
    /// Its `outputs` as they are written. Only [`Detail::Full`](super::Detail) keeps them.
    pub outputs: BTreeMap<String, Box<RawValue>>,
    /// The provider configurations that its data sources name.
    pub data_providers: Vec<String>,
    /// Why it is unreadable, in words that repeat nothing from it, since it may hold secrets.
    pub flaw: Option<String>,
    /// The SHA-256 of the whole object, or zeros if no object was read.
    pub digest: [u8; 32],
}

impl State {
    /// Returns a state of which only the content is known, such as an absent one.
    pub fn without_resources(content: Content) -> Self {
        Self {
            content,
            version: 0,
            lineage: String::new(),
            serial: 0,
            instances: Arc::default(),
            data_sources: Arc::default(),
            outputs: BTreeMap::new(),
            data_providers: Vec::new(),
            flaw: None,
            digest: [0; 32],
        }
    }

    /// Returns each instance's address once, though a deposed object may share it.
    pub fn addresses(&self) -> Vec<&str> {
        let mut addresses: Vec<&str> = self
            .instances
            .iter()
            .map(|instance| instance.address.as_str())
            .collect();
        addresses.dedup();
        addresses
    }

    /// Returns the current object and the deposed ones of the instance at an address.
    pub fn objects_at(&self, address: &str) -> &[Instance] {
        let start = self
            .instances
            .partition_point(|each| *each.address < *address);
        let end = self
            .instances
            .partition_point(|each| *each.address <= *address);
        &self.instances[start..end]
    }
}
