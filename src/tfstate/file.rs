//! Reads a state file as a stream, keeping identifiers and dropping the rest. Versions 3 and 4 are understood.

use super::resources::{Ids, Keep, Resources};
use super::{Content, Instance, State};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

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
            Detail::Identifiers => {
                serde_json::from_reader(&mut reader).map(File::<Ids, IgnoredAny>::into_state)
            }
            Detail::Full => {
                serde_json::from_reader(&mut reader).map(File::<Json, Vec<String>>::into_state)
            }
        };
        let unreadable = |flaw: String| Self {
            flaw: Some(flaw),
            ..Self::without_resources(Content::Unreadable)
        };
        let state = match parsed {
            Ok(state) => {
                state.unwrap_or_else(|| unreadable("it is no whole state of version 3 or 4".into()))
            }
            Err(error) if error.is_io() => return Err(error.into()),
            Err(error) if error.is_eof() => unreadable("it is cut short".into()),
            Err(error) if error.is_syntax() => {
                unreadable(format!("it is not JSON at line {}", error.line()))
            }
            Err(error) => unreadable(format!(
                "line {} is not as a state would have it",
                error.line()
            )),
        };
        io::copy(&mut reader, &mut io::sink())?;
        Ok(Self {
            digest: reader.into_inner().1.finalize().into(),
            ..state
        })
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

/// `A` and `D` are what is kept of each instance's attributes and dependencies.
#[derive(Deserialize)]
#[serde(bound = "A: Keep, D: Keep")]
struct File<A, D> {
    version: Option<u64>,
    serial: Option<u64>,
    lineage: Option<String>,
    encrypted_data: Option<IgnoredAny>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    resources: Option<Resources<A, D>>,
    modules: Option<Vec<OldModule>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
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
        let version = self.version?;
        let (mut instances, data_providers, has_more) =
            match (version, self.resources, self.modules) {
                (
                    4,
                    Some(Resources {
                        managed,
                        data_providers,
                        ..
                    }),
                    None,
                ) => {
                    let has_data = !data_providers.is_empty();
                    (managed, data_providers.into_iter().collect(), has_data)
                }
                (3, None, Some(modules)) => {
                    let has_more = modules.iter().any(|module| {
                        !module.resources.is_empty()
                            || module.outputs.iter().flatten().next().is_some()
                    });
                    (
                        modules
                            .into_iter()
                            .flat_map(OldModule::into_instances)
                            .collect(),
                        Vec::new(),
                        has_more,
                    )
                }
                _ => return None,
            };
        let well_formed = self.serial.is_some()
            && self.lineage.is_some()
            && self
                .others
                .keys()
                .all(|key| HARMLESS_KEYS.contains(&key.as_str()));
        let content = match (
            instances.is_empty(),
            has_more || self.outputs.is_some_and(|outputs| !outputs.is_empty()),
        ) {
            (false, _) => Content::Resources,
            _ if !well_formed => return None,
            (true, true) => Content::Outputs,
            (true, false) => Content::Empty,
        };
        instances.sort_unstable_by(|a, b| (&a.address, a.deposed).cmp(&(&b.address, b.deposed)));
        let (serial, lineage) = (
            self.serial.unwrap_or_default(),
            self.lineage.unwrap_or_default(),
        );
        Some(State {
            content,
            version,
            serial,
            lineage,
            instances: instances.into(),
            data_providers,
            flaw: None,
            digest: [0; 32],
        })
    }
}

impl OldModule {
    fn into_instances(self) -> impl Iterator<Item = Instance> {
        let module: String = self
            .path
            .iter()
            .skip(1)
            .map(|name| format!("module.{name}."))
            .collect();
        self.resources
            .into_iter()
            .filter(|(key, _)| !key.starts_with("data."))
            .map(move |(key, resource)| {
                let address = match key.splitn(3, '.').collect::<Vec<_>>()[..] {
                    [kind, name, index] => format!("{module}{kind}.{name}[{index}]"),
                    _ => format!("{module}{key}"),
                };
                let mut instance = Instance {
                    address,
                    kind: resource.kind.into(),
                    ..Instance::default()
                };
                resource.primary.keep(&mut instance);
                instance
            })
    }
}
