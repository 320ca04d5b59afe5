//! Reads a state file as a stream, keeping identifiers and dropping the rest. Versions 3 and 4 are understood.

use super::{Content, Instance, State};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

/// Top-level keys that never stand for anything real. With any other, a state is not known to be empty.
const HARMLESS_KEYS: [&str; 4] = ["terraform_version", "check_results", "backend", "remote"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Identifiers,
    /// Attributes and dependencies too.
    Full,
}

impl State {
    /// Fails only if the bytes could not be fetched. Bytes that make no sense are `Unreadable`.
    pub fn read(bytes: impl Read, detail: Detail) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, Hashing(bytes, Sha256::new()));
        if reader.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
            reader.consume(3);
        }
        let parsed = match detail {
            Detail::Identifiers => serde_json::from_reader(&mut reader).map(File::<Ids, IgnoredAny>::into_state),
            Detail::Full => serde_json::from_reader(&mut reader).map(File::<Json, Vec<String>>::into_state),
        };
        let state = match parsed {
            Err(error) if error.is_io() => return Err(error.into()),
            parsed => parsed.ok().flatten().unwrap_or_else(|| Self::without_resources(Content::Unreadable)),
        };
        io::copy(&mut reader, &mut io::sink())?;
        Ok(Self { digest: reader.into_inner().1.finalize().into(), ..state })
    }
}

struct Hashing<R>(R, Sha256);

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.update(&buffer[..length]);
        Ok(length)
    }
}

/// The part of an instance that is kept.
trait Keep: DeserializeOwned {
    fn keep(self, instance: &mut Instance);
}

#[derive(Deserialize)]
struct Ids {
    id: Option<Json>,
    self_link: Option<Json>,
    arn: Option<Json>,
}

fn identifier(value: Option<&Json>) -> Option<Box<str>> {
    match value? {
        Json::String(text) if !text.is_empty() => Some(text.as_str().into()),
        Json::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

impl Keep for Ids {
    fn keep(self, instance: &mut Instance) {
        instance.ids = [self.id, self.self_link, self.arn].map(|value| identifier(value.as_ref()));
    }
}

impl Keep for Json {
    fn keep(self, instance: &mut Instance) {
        instance.ids = ["id", "self_link", "arn"].map(|name| identifier(self.get(name)));
        instance.attributes = Some(Box::new(self));
    }
}

impl Keep for IgnoredAny {
    fn keep(self, _: &mut Instance) {}
}

impl Keep for Vec<String> {
    fn keep(self, instance: &mut Instance) {
        instance.dependencies = self;
    }
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct File<A, D> {
    version: Option<u64>,
    serial: Option<u64>,
    lineage: Option<String>,
    encrypted_data: Option<IgnoredAny>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    resources: Option<Vec<Resource<A, D>>>,
    modules: Option<Vec<OldModule>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct Resource<A, D> {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    provider: Option<Arc<str>>,
    instances: Vec<Object<A, D>>,
}

#[derive(Deserialize)]
struct OldModule {
    path: Vec<String>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    resources: BTreeMap<String, OldResource>,
}

#[derive(Deserialize)]
struct OldResource {
    #[serde(rename = "type")]
    kind: String,
    primary: Option<Ids>,
}

impl<A: Keep, D: Keep> File<A, D> {
    fn into_state(self) -> Option<State> {
        if self.encrypted_data.is_some() {
            return Some(State::without_resources(Content::Encrypted));
        }
        let mut state = State { version: self.version?, ..State::without_resources(Content::Empty) };
        let mut has_outputs = self.outputs.is_some_and(|outputs| !outputs.is_empty());
        let mut data_providers = BTreeSet::new();
        match (state.version, self.resources, self.modules) {
            (4, Some(resources), None) => {
                for resource in resources {
                    if resource.mode == "data" {
                        has_outputs |= !resource.instances.is_empty();
                        data_providers.extend(resource.into_instances().map(|data| data.provider.to_string()));
                    } else {
                        state.instances.extend(resource.into_instances());
                    }
                }
            }
            (3, None, Some(modules)) => {
                for module in modules {
                    has_outputs |= module.outputs.as_ref().is_some_and(|outputs| !outputs.is_empty());
                    has_outputs |= !module.resources.is_empty();
                    state.instances.extend(module.into_instances());
                }
            }
            _ => return None,
        }
        let well_formed = self.serial.is_some()
            && self.lineage.is_some()
            && self.others.keys().all(|key| HARMLESS_KEYS.contains(&key.as_str()));
        state.content = match (state.instances.is_empty(), has_outputs) {
            (false, _) => Content::Resources,
            _ if !well_formed => return None,
            (true, true) => Content::Outputs,
            (true, false) => Content::Empty,
        };
        state.instances.sort_unstable_by(|a, b| (&a.address, a.deposed).cmp(&(&b.address, b.deposed)));
        let (serial, lineage) = (self.serial.unwrap_or_default(), self.lineage.unwrap_or_default());
        Some(State { serial, lineage, data_providers: data_providers.into_iter().collect(), ..state })
    }
}

impl<A: Keep, D: Keep> Resource<A, D> {
    fn into_instances(self) -> impl Iterator<Item = Instance> {
        let module = self.module.filter(|module| !module.is_empty()).map_or(String::new(), |module| module + ".");
        let (resource, kind) = (format!("{module}{}.{}", self.kind, self.name), Arc::<str>::from(self.kind));
        self.instances.into_iter().map(move |Object { mut instance, index, provider, .. }| {
            instance.address = [resource.as_str(), &index].concat();
            instance.kind = kind.clone();
            instance.provider = provider.or_else(|| self.provider.clone()).unwrap_or_default();
            instance
        })
    }
}

impl OldModule {
    fn into_instances(self) -> impl Iterator<Item = Instance> {
        let module: String = self.path.iter().skip(1).map(|name| format!("module.{name}.")).collect();
        self.resources.into_iter().filter(|(key, _)| !key.starts_with("data.")).map(move |(key, resource)| {
            let address = match key.splitn(3, '.').collect::<Vec<_>>()[..] {
                [kind, name, index] => format!("{module}{kind}.{name}[{index}]"),
                _ => format!("{module}{key}"),
            };
            let mut instance = Instance { address, kind: resource.kind.into(), ..Instance::default() };
            resource.primary.into_iter().for_each(|ids| ids.keep(&mut instance));
            instance
        })
    }
}

/// One entry of `instances`, cut down as soon as it is read.
#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep", from = "RawObject<A, D>")]
struct Object<A, D> {
    instance: Instance,
    index: String,
    provider: Option<Arc<str>>,
    kept: std::marker::PhantomData<(A, D)>,
}

#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct RawObject<A, D> {
    index_key: Option<Json>,
    deposed: Option<IgnoredAny>,
    #[serde(alias = "provider_instance")]
    provider: Option<Arc<str>>,
    attributes: Option<A>,
    attributes_flat: Option<A>,
    dependencies: Option<D>,
}

impl<A: Keep, D: Keep> From<RawObject<A, D>> for Object<A, D> {
    fn from(raw: RawObject<A, D>) -> Self {
        let mut instance = Instance { deposed: raw.deposed.is_some(), ..Instance::default() };
        raw.attributes.or(raw.attributes_flat).into_iter().for_each(|attributes| attributes.keep(&mut instance));
        raw.dependencies.into_iter().for_each(|dependencies| dependencies.keep(&mut instance));
        // The engines print a key as an HCL string, in which these two sequences are doubled.
        let index = raw.index_key.map(|key| format!("[{key}]").replace("${", "$${").replace("%{", "%%{"));
        Self { instance, index: index.unwrap_or_default(), provider: raw.provider, kept: std::marker::PhantomData }
    }
}
