//! All the buckets of one run, each reached as its units reach it.

use super::gcs::{Access, Gcs};
use super::keys::CustomerKey;
use super::mirror::Mirror;
use super::{Answer, Object, Store, StoreError, StoreErrorKind};
use crate::backend::{Address, BackendSettings, Bucket, Setting};
use crate::base::{Environment, Result};
use crate::tfstate::{Detail, State};
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::runtime::Runtime;

/// A unit's way to its bucket.
#[derive(Clone, Default)]
pub struct Connection {
    pub backend: BackendSettings,
    /// Where its relative file names start.
    pub folder: PathBuf,
}

impl Connection {
    /// An argument that could not be worked out gives way to the variables.
    pub(super) fn setting<'a>(
        &'a self,
        argument: &str,
        environment: &'a Environment,
        variables: &[&str],
    ) -> Option<&'a str> {
        match self.backend.arguments.get(argument) {
            Some(Setting::Text(text)) => Some(text),
            _ => environment.first(variables),
        }
    }

    pub(super) fn file(&self, name: &str, environment: &Environment) -> PathBuf {
        let in_home = name
            .strip_prefix("~/")
            .zip(environment.first(&["HOME", "USERPROFILE"]));
        let beside_unit = Some(self.folder.join(name)).filter(|file| file.exists());
        in_home
            .map(|(rest, home)| Path::new(home).join(rest))
            .or(beside_unit)
            .unwrap_or_else(|| name.into())
    }
}

/// A state, with the generation that it was read from.
#[derive(Clone)]
pub struct Fetched {
    pub object: Object,
    pub state: State,
}

enum Origin {
    Mirror(Arc<Mirror>),
    Cloud(Arc<Runtime>),
}

/// A handle that can only read.
pub struct Stores {
    origin: Origin,
    pub(super) environment: Environment,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// The ways to each bucket. One that has worked comes first.
    reaches: BTreeMap<Bucket, Vec<Connection>>,
    clients: Vec<(Access, Arc<Gcs>)>,
    stores: BTreeMap<Bucket, Arc<dyn Store>>,
    keys: BTreeMap<Vec<u8>, CustomerKey>,
}

/// What [`Locks`](super::Locks) needs. It is never a mirror.
pub struct WritableStores(Stores);

impl WritableStores {
    pub fn new(environment: &Environment) -> Result<Self> {
        Stores::new(None, environment).map(Self)
    }

    pub fn readable(&self) -> &Stores {
        &self.0
    }
}

impl Stores {
    pub fn new(mirror: Option<&Path>, environment: &Environment) -> Result<Self> {
        let origin = match mirror {
            Some(folder) => {
                std::fs::read_dir(folder)
                    .into_diagnostic()
                    .wrap_err(format!("cannot open the mirror {}", folder.display()))?;
                Origin::Mirror(Arc::new(Mirror(folder.into())))
            }
            None => Origin::Cloud(Arc::new(
                Runtime::new()
                    .into_diagnostic()
                    .wrap_err("cannot start the network threads")?,
            )),
        };
        let buckets = Self {
            origin,
            environment: environment.clone(),
            known: Mutex::default(),
        };
        buckets.known().keys.extend(
            CustomerKey::of(&Connection::default(), environment).map(|key| (key.sha256(), key)),
        );
        Ok(buckets)
    }

    pub fn is_mirror(&self) -> bool {
        matches!(self.origin, Origin::Mirror(_))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a way to a bucket. They are tried in the order given.
    pub fn introduce(
        &self,
        bucket: &Bucket,
        backend: &BackendSettings,
        folder: impl FnOnce() -> PathBuf,
    ) {
        let mut known = self.known();
        if !known
            .reaches
            .get(bucket)
            .is_some_and(|reaches| reaches.iter().any(|reach| reach.backend == *backend))
        {
            let reach = Connection {
                backend: backend.clone(),
                folder: folder(),
            };
            known
                .keys
                .extend(CustomerKey::of(&reach, &self.environment).map(|key| (key.sha256(), key)));
            known.reaches.entry(bucket.clone()).or_default().push(reach);
        }
    }

    /// A bucket that no unit names is reached as the others are.
    fn reaches(&self, bucket: &Bucket) -> Vec<Connection> {
        let known = self.known();
        let borrowed = || {
            known
                .reaches
                .values()
                .filter_map(|reaches| reaches.first())
                .take(1)
                .cloned()
                .chain([Connection::default()])
                .collect()
        };
        known.reaches.get(bucket).cloned().unwrap_or_else(borrowed)
    }

    fn connect(&self, reach: &Connection) -> Answer<Arc<dyn Store>> {
        let runtime = match &self.origin {
            Origin::Mirror(mirror) => return Ok(mirror.clone()),
            Origin::Cloud(runtime) => runtime,
        };
        let access = Access::of(reach, &self.environment)?;
        let mut known = self.known();
        if let Some((_, client)) = known.clients.iter().find(|(other, _)| *other == access) {
            return Ok(client.clone());
        }
        let client = Arc::new(Gcs::connect(&access, runtime)?);
        known.clients.push((access, client.clone()));
        Ok(client)
    }

    pub(super) fn store(&self, bucket: &Bucket) -> Answer<Arc<dyn Store>> {
        let proven = self.known().stores.get(bucket).cloned();
        proven.map_or_else(|| self.connect(&self.reaches(bucket)[0]), Ok)
    }

    /// The objects under a prefix that `keep` wants: all of them, or an error.
    pub fn list(&self, prefix: &Address, keep: impl Fn(&Address) -> bool) -> Answer<Vec<Object>> {
        let mut first_error = None;
        for (index, reach) in self.reaches(&prefix.bucket).into_iter().enumerate() {
            let mut objects = Vec::new();
            let listed = self.connect(&reach).and_then(|store| {
                store.list(prefix, &mut |object| {
                    objects.extend(keep(&object.address).then_some(object))
                })?;
                let mut known = self.known();
                if known.stores.insert(prefix.bucket.clone(), store).is_none() || index > 0 {
                    known
                        .reaches
                        .get_mut(&prefix.bucket)
                        .into_iter()
                        .for_each(|reaches| reaches.swap(0, index));
                }
                Ok(())
            });
            let Err(mut error) = listed else {
                return Ok(objects);
            };
            if !matches!(
                error.trouble,
                StoreErrorKind::Forbidden | StoreErrorKind::Credentials
            ) {
                return Err(error);
            }
            for (name, setting) in &reach.backend.arguments {
                if let Setting::Unknown(why) = setting {
                    error.detail +=
                        &format!("; the backend's `{name}` was not used, because {why}");
                }
            }
            first_error.get_or_insert(error);
        }
        Err(first_error.unwrap_or_else(|| {
            StoreError::new(StoreErrorKind::Other, "there is no way to this bucket")
        }))
    }

    pub fn stat(&self, address: &Address) -> Answer<Option<Object>> {
        self.store(&address.bucket)?.stat(address)
    }

    pub(super) fn key_of(&self, object: &Object) -> Answer<Option<CustomerKey>> {
        let lacking = "it is under a customer-supplied key that neither the tree nor GOOGLE_ENCRYPTION_KEY gives";
        let find = |hash| {
            self.known()
                .keys
                .get(hash)
                .cloned()
                .ok_or_else(|| StoreError::new(StoreErrorKind::Other, lacking))
        };
        object.key_sha256.as_ref().map(find).transpose()
    }

    /// The backend arguments with which an engine can read and write this object as we can.
    pub fn backend_arguments(&self, object: &Object) -> Answer<BTreeMap<&'static str, Setting>> {
        let reach = self.reaches(&object.address.bucket).swap_remove(0);
        let mut arguments = reach.backend.arguments.clone();
        arguments.retain(|name, setting| match setting {
            Setting::Text(url) if *name == "storage_custom_endpoint" => super::gcs::is_trusted(url),
            _ => !name.contains("encryption_key"),
        });
        if let Some(Setting::Text(name)) = arguments.get_mut("credentials")
            && let Ok(file) = dunce::canonicalize(reach.file(name, &self.environment))
        {
            *name = file.to_string_lossy().into_owned();
        }
        arguments.extend(
            self.key_of(object)?
                .map(|key| ("encryption_key", Setting::Text(key.base64()))),
        );
        arguments.extend(
            object
                .kms_key
                .clone()
                .map(|name| ("kms_encryption_key", Setting::Text(name))),
        );
        Ok(arguments)
    }

    pub(super) fn read<T>(
        &self,
        object: &Object,
        parse: impl Fn(&mut dyn Read) -> std::io::Result<T>,
    ) -> Answer<T> {
        let mut parsed = None;
        let mut consume = |bytes: &mut dyn Read| parse(bytes).map(|value| parsed = Some(value));
        self.store(&object.address.bucket)?.read(
            object,
            self.key_of(object)?.as_ref(),
            &mut consume,
        )?;
        parsed.ok_or_else(|| StoreError::new(StoreErrorKind::Other, "nothing was read"))
    }

    /// Reads exactly this generation.
    pub fn read_state(&self, object: &Object, detail: Detail) -> Answer<Fetched> {
        Ok(Fetched {
            state: self.read(object, |bytes| State::read(bytes, detail))?,
            object: object.clone(),
        })
    }

    /// Reads whatever is there now, if anything.
    pub fn read_current(&self, address: &Address, detail: Detail) -> Answer<Option<Fetched>> {
        self.stat(address)?
            .map(|object| self.read_state(&object, detail))
            .transpose()
    }

    /// Reads a listed state, or its replacement if it has been written or removed since.
    pub fn read_listed(&self, object: &Object, detail: Detail) -> Answer<Option<Fetched>> {
        match self.read_state(object, detail) {
            Err(error)
                if matches!(
                    error.trouble,
                    StoreErrorKind::Changed | StoreErrorKind::NotFound
                ) =>
            {
                self.read_current(&object.address, detail)
            }
            read => read.map(Some),
        }
    }
}
