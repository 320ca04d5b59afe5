//! What a state holds, as far as judging it goes.

use super::{Identity, Instance};
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Resources,
    /// Outputs or data sources only.
    Outputs,
    Empty,
    Encrypted,
    Unreadable,
    /// A lock alone.
    Absent,
}

impl Content {
    pub fn name(self) -> &'static str {
        match self {
            Self::Resources => "resources",
            Self::Outputs => "outputs",
            Self::Empty => "empty",
            Self::Encrypted => "encrypted",
            Self::Unreadable => "unreadable",
            Self::Absent => "absent",
        }
    }

    /// Whether we can tell which resources it tracks.
    pub fn is_legible(self) -> bool {
        !matches!(self, Self::Encrypted | Self::Unreadable)
    }

    /// Whether nothing is lost by overwriting it.
    pub fn is_vacant(self) -> bool {
        matches!(self, Self::Empty | Self::Absent)
    }
}

#[derive(Clone, Debug)]
pub struct State {
    pub content: Content,
    pub version: u64,
    pub lineage: String,
    pub serial: u64,
    /// Managed instances, sorted by address.
    pub instances: Arc<Vec<Instance>>,
    /// The provider configurations that its data sources name.
    pub data_providers: Vec<String>,
    /// Why it is `Unreadable`, in words that repeat nothing from it.
    pub flaw: Option<String>,
    /// SHA-256 of the whole object.
    pub digest: [u8; 32],
}

impl State {
    pub fn without_resources(content: Content) -> Self {
        let (instances, data_providers) = (Arc::default(), Vec::new());
        Self {
            content,
            version: 0,
            lineage: String::new(),
            serial: 0,
            instances,
            data_providers,
            flaw: None,
            digest: [0; 32],
        }
    }

    /// Each instance's address once, though a deposed object may share it.
    pub fn addresses(&self) -> Vec<&str> {
        let mut addresses: Vec<&str> = self
            .instances
            .iter()
            .map(|instance| instance.address.as_str())
            .collect();
        addresses.dedup();
        addresses
    }

    pub fn identities(&self) -> impl Iterator<Item = Identity<'_>> {
        self.instances
            .iter()
            .flat_map(|instance| instance.identities(&self.lineage))
    }

    /// How many of its instances another state tracks too.
    pub fn shared_with(&self, other: &Self) -> usize {
        let theirs: FxHashSet<Identity<'_>> = other.identities().collect();
        self.instances
            .iter()
            .filter(|own| own.identities(&self.lineage).any(|id| theirs.contains(&id)))
            .count()
    }

    /// Whether another state tracks a resource that is certainly a different one at each of this state's addresses.
    pub fn is_replaced_by(&self, other: &Self) -> bool {
        let identified = other
            .instances
            .iter()
            .filter(|instance| instance.has_identity());
        let theirs: FxHashSet<&str> = identified
            .map(|instance| instance.address.as_str())
            .collect();
        self.shared_with(other) == 0
            && self
                .instances
                .iter()
                .all(|own| own.has_identity() && theirs.contains(own.address.as_str()))
    }
}
