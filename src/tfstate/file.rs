//! Reads a state file of version 3 or 4 as a stream, and decides what it holds.
//!
//! An empty state may be pruned without a backup, so nothing counts as empty merely because we
//! found nothing in it. An encrypted state, for one, is valid JSON with no `resources`.

use super::content::Content;
use super::instance::Instance;
use super::keep::{AllAttributes, Identifiers, Keep};
use super::scope::share_accounts;
use super::state::State;
use super::{version3, version4};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::error::Category;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

/// The other top-level keys that the engines write. None of them stands for anything real.
const HARMLESS_KEYS: [&str; 4] = ["terraform_version", "check_results", "backend", "remote"];
/// Some editors and shells on Windows put this before the JSON.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BUFFER_BYTES: usize = 64 << 10;

/// How much to keep of each instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Its address, its provider and its identifiers, which is all that a scan needs.
    Identifiers,
    /// Its attributes and its dependencies too, and the state's data sources and outputs.
    Full,
}

impl State {
    /// Reads a state to its last byte.
    ///
    /// Fails only if the bytes could not be fetched. Those that make no sense give a state that
    /// is [`Content::Unreadable`].
    pub fn read(bytes: impl Read, detail: Detail) -> io::Result<Self> {
        let hashing = HashingReader {
            inner: bytes,
            hasher: Sha256::new(),
        };
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, hashing);
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }

        let mut state = match detail {
            Detail::Identifiers => State {
                data_sources: Arc::default(),
                outputs: BTreeMap::new(),
                ..parse::<Identifiers, IgnoredAny>(&mut reader)?
            },
            Detail::Full => parse::<AllAttributes, Vec<String>>(&mut reader)?,
        };
        // The parser stops at the first fault, but the digest is of the whole object.
        io::copy(&mut reader, &mut io::sink())?;
        state.digest = reader.into_inner().hasher.finalize().into();
        Ok(state)
    }
}

/// Parses a state, keeping `A` of each instance's attributes and `D` of its dependencies.
fn parse<A: Keep, D: Keep>(reader: impl Read) -> io::Result<State> {
    // The parser's own messages are not passed on, because they can quote a secret.
    let flaw = match serde_json::from_reader::<_, StateFile<A, D>>(reader) {
        Ok(file) => match file.into_state() {
            Some(state) => return Ok(state),
            None => "it is no whole state of version 3 or 4".into(),
        },
        Err(error) => match error.classify() {
            Category::Io => return Err(error.into()),
            Category::Eof => "it is cut short".into(),
            Category::Syntax => format!("it is not JSON at line {}", error.line()),
            Category::Data => format!("line {} is not as a state would have it", error.line()),
        },
    };
    Ok(State {
        flaw: Some(flaw),
        ..State::without_resources(Content::Unreadable)
    })
}

/// The top level of a state of any version.
#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct StateFile<A, D> {
    version: Option<u64>,
    serial: Option<u64>,
    lineage: Option<String>,
    encrypted_data: Option<IgnoredAny>,
    outputs: Option<BTreeMap<String, Box<RawValue>>>,
    resources: Option<version4::Resources<A, D>>,
    modules: Option<Vec<version3::Module<A>>>,
    #[serde(flatten)]
    other_keys: BTreeMap<String, IgnoredAny>,
}

impl<A: Keep, D: Keep> StateFile<A, D> {
    /// Returns `None` if we cannot be sure what the file holds.
    fn into_state(self) -> Option<State> {
        if self.encrypted_data.is_some() {
            return Some(State::without_resources(Content::Encrypted));
        }
        let version = self.version?;
        let is_well_formed = self.is_well_formed();
        let outputs = self.outputs.unwrap_or_default();
        let mut tracked = match (version, self.resources, self.modules) {
            (4, Some(resources), None) => Tracked::in_version4(resources),
            (3, None, Some(modules)) => Tracked::in_version3(modules),
            _ => return None,
        };

        // Finding a resource settles the matter. Finding none does so only in a well-formed file.
        let content = if !tracked.instances.is_empty() {
            Content::Resources
        } else if !is_well_formed {
            return None;
        } else if !outputs.is_empty() || !tracked.is_empty {
            Content::Outputs
        } else {
            Content::Empty
        };

        tracked
            .instances
            .sort_unstable_by(|a, b| a.address.cmp(&b.address).then(a.deposed.cmp(&b.deposed)));
        let lineage = self.lineage.unwrap_or_default();
        let shared_lineage = Arc::<str>::from(lineage.as_str());
        for instance in &mut tracked.instances {
            instance.lineage = shared_lineage.clone();
        }
        share_accounts(&mut tracked.instances, &mut tracked.data_sources);
        let data_providers = tracked.data_sources.iter().map(|each| &*each.provider);
        let data_providers: BTreeSet<&str> =
            data_providers.filter(|name| !name.is_empty()).collect();
        Some(State {
            version,
            serial: self.serial.unwrap_or_default(),
            lineage,
            instances: tracked.instances.into(),
            data_providers: data_providers.into_iter().map(String::from).collect(),
            data_sources: tracked.data_sources.into(),
            outputs,
            ..State::without_resources(content)
        })
    }

    /// Whether it has the keys that every state has, and none that could hide a resource.
    fn is_well_formed(&self) -> bool {
        let is_harmless = |key: &String| HARMLESS_KEYS.contains(&key.as_str());
        self.serial.is_some() && self.lineage.is_some() && self.other_keys.keys().all(is_harmless)
    }
}

/// What a state's `resources` or `modules` hold, in the same form for both versions.
struct Tracked {
    instances: Vec<Instance>,
    data_sources: Vec<Instance>,
    /// Whether they hold nothing at all, not even a data source or a module's output.
    is_empty: bool,
}

impl Tracked {
    fn new(mut instances: Vec<Instance>, is_empty: bool) -> Self {
        let data_sources = instances
            .extract_if(.., |each| each.is_data_source)
            .collect();
        Self {
            instances,
            data_sources,
            is_empty,
        }
    }

    fn in_version4<A, D>(resources: version4::Resources<A, D>) -> Self {
        let is_empty = resources.instances.is_empty();
        Self::new(resources.instances, is_empty)
    }

    fn in_version3<A: Keep>(modules: Vec<version3::Module<A>>) -> Self {
        let is_empty = modules.iter().all(version3::Module::is_empty);
        let instances = modules
            .into_iter()
            .flat_map(version3::Module::into_instances);
        Self::new(instances.collect(), is_empty)
    }
}

/// Hashes all that is read through it.
struct HashingReader<R> {
    inner: R,
    hasher: Sha256,
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}
