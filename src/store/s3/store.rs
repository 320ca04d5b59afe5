//! A bucket on S3 as one unit reaches it, and what a reader can do there.
//!
//! Stores that are compatible with S3 answer 200 to conditions that they ignore. So each write and
//! delete here first looks whether its condition holds.

use super::cloud::Aws;
use super::objects::{Objects, PageStart, Upload, is_same_write};
use super::protection::customer_key;
use super::tables::{Reached, Rows, Table, lock_in_row};
use crate::backend::s3::{self, KEY_VARIABLE};
use crate::backend::{Address, Bucket, Layout};
use crate::store::connection::Connection;
use crate::store::contract::{Consumer, Store, label_in};
use crate::store::customer_keys::CustomerKey;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::lock::Lock;
use crate::store::marks::marked_write;
use crate::store::object::{Encryption, Listed, ListedLock, Object};
use crate::store::outages::Verb;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Where Terragrunt has a bucket's access logs written, unless it is told otherwise.
const USUAL_LOG_PREFIX: &str = "TFStateLogs/";
/// The status of a request with no customer's key or a needless one, and of one with another key.
const KEY_REFUSALS: [u16; 2] = [400, 403];

/// One bucket, with the settings of the unit that led us there.
#[derive(Clone)]
pub struct S3Store {
    pub(super) aws: Arc<Aws>,
    pub(super) objects: Arc<Objects>,
    pub(super) connection: Arc<Connection>,
}

/// Opens a bucket with a unit's settings. It fails if they are unusable or not to be trusted.
pub fn open(aws: &Arc<Aws>, bucket: &Bucket, connection: &Connection) -> StoreResult<S3Store> {
    let session = aws.session(connection)?;
    aws.check_one_server(bucket)?;
    Ok(S3Store {
        aws: aws.clone(),
        objects: Arc::new(Objects::new(session)),
        connection: Arc::new(connection.clone()),
    })
}

impl S3Store {
    /// Returns the current version of an object, or `None` if there is no such object.
    pub(super) fn look(&self, address: &Address, verb: Verb) -> StoreResult<Option<Object>> {
        let refusal = match self.with_its_key(address, |key| self.objects.head(address, key, verb))
        {
            Ok(object) => return Ok(Some(object)),
            Err(error) if error.kind == StoreErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind == StoreErrorKind::Forbidden => error,
            Err(error) => return Err(error),
        };
        // To credentials that may list only some prefixes, a missing object is a forbidden one.
        let Ok(page) = self.objects.list(address, &PageStart::First, verb) else {
            return Err(refusal);
        };
        let is_absent = match page.objects.first() {
            Some(first) => first.address != *address,
            None => page.next.is_none(),
        };
        if is_absent { Ok(None) } else { Err(refusal) }
    }

    /// Uploads an object. It fails with `Changed` unless it replaces just what the request names.
    pub(super) fn put(&self, upload: &Upload<'_>) -> StoreResult<Object> {
        let is_as_expected = match (self.look(upload.to, Verb::Stat), upload.replacing) {
            (Ok(Some(there)), Some(expected)) => is_same_write(&there, expected),
            (Ok(there), expected) => there.is_none() && expected.is_none(),
            // A folder for backups may be one that we can only write to.
            (Err(error), None) if error.kind == StoreErrorKind::Forbidden => true,
            (Err(error), _) => return Err(error),
        };
        if !is_as_expected {
            return Err(StoreError::changed());
        }
        marked_write(
            |mark| self.objects.put(upload, mark),
            || self.stat(upload.to),
        )
    }

    /// Deletes an object if this is its current version. One that is gone counts as deleted.
    pub(super) fn delete(&self, object: &Object, verb: Verb) -> StoreResult<()> {
        match self.look(&object.address, verb)? {
            None => return Ok(()),
            Some(there) if !is_same_write(&there, object) => return Err(StoreError::changed()),
            Some(_) => {}
        }
        let Err(error) = self.objects.delete(object, verb) else {
            return Ok(());
        };
        let is_gone = match error.kind {
            StoreErrorKind::NotFound => true,
            StoreErrorKind::Changed => matches!(self.stat(&object.address), Ok(None)),
            _ => false,
        };
        if is_gone { Ok(()) } else { Err(error) }
    }

    /// Makes a request with each customer's key that an object may be under, and with none, until
    /// one is accepted. A listing does not say which it is.
    fn with_its_key<T>(
        &self,
        address: &Address,
        mut request: impl FnMut(Option<&CustomerKey>) -> StoreResult<T>,
    ) -> StoreResult<T> {
        let mut keys: Vec<_> = self.aws.keyring.all().into_iter().map(Some).collect();
        keys.insert(0, None);
        if keys.len() > 1 {
            let likeliest = self.key_of_unit_at(address).map(|key| key.sha256());
            keys.sort_by_key(|key| key.as_ref().map(CustomerKey::sha256) != likeliest);
        }
        let mut refusals = Vec::new();
        for key in &keys {
            match request(key.as_ref()) {
                Err(error) if error.status.is_some_and(|it| KEY_REFUSALS.contains(&it)) => {
                    refusals.push(error);
                }
                answer => return answer,
            }
        }
        let error = refusals.swap_remove(0);
        if error.kind != StoreErrorKind::Other {
            return Err(error);
        }
        Err(error.with_hint(format!(
            "If it is under a customer's key, set {KEY_VARIABLE} to that."
        )))
    }

    fn key_of_unit_at(&self, address: &Address) -> Option<CustomerKey> {
        let state = Layout::usual_for(address.bucket.scheme).locked_state(address);
        let relatives = self
            .aws
            .units
            .relatives_of(state.as_ref().unwrap_or(address));
        let connection = &relatives.all().next()?.connection;
        let environment = &self.aws.environment;
        let encrypts = connection.flag("encrypt", &[], environment)?;
        customer_key(connection, environment)
            .ok()?
            .filter(|_| encrypts)
    }

    /// Returns the customer's key that a described object is under, if any.
    pub(super) fn key_of(&self, object: &Object) -> Option<CustomerKey> {
        match &object.encryption {
            Encryption::CustomerKey { sha256 } => self.aws.keyring.find(sha256),
            Encryption::Default | Encryption::KmsKey(_) => None,
        }
    }

    /// Returns the tables in which some engine may lock a state.
    pub(super) fn tables_for(&self, state: &Address) -> StoreResult<Vec<Table>> {
        let relatives = self.aws.units.relatives_of(state);
        Table::all_for(&self.aws, &self.objects.session, state, &relatives)
    }

    /// Returns each row that locks a state, with the text of its label.
    pub(super) fn lock_rows(&self, state: &Address) -> StoreResult<Vec<(Rows, String)>> {
        let mut found = Vec::new();
        for table in self.tables_for(state)? {
            if let Reached::Answer(rows, Some(label)) = table.ask(|rows| rows.label(Verb::Stat))? {
                found.push((rows, label));
            }
        }
        Ok(found)
    }

    /// Returns a state's lock file and its holder, if it has one.
    pub(super) fn lock_file(&self, state: &Address) -> StoreResult<Option<(Object, Lock)>> {
        let Some(file) = self.stat(&s3::lock_of(state))? else {
            return Ok(None);
        };
        let lock = Lock::labelled(label_in(self, &file));
        Ok(Some((file, lock)))
    }

    /// Returns the prefixes of a bucket's access logs, which can be millions and are no states.
    fn log_prefixes(&self, bucket: &Bucket) -> BTreeSet<String> {
        let mut prefixes = BTreeSet::from([USUAL_LOG_PREFIX.to_string()]);
        for unit in self.aws.units.live_in(bucket) {
            let named = unit.connection.argument("accesslogging_target_prefix");
            prefixes.extend(named.map(String::from));
        }
        prefixes.retain(|prefix| !self.aws.units.has_key_under(&bucket.object(prefix)));
        prefixes
    }
}

impl Store for S3Store {
    /// A page that ends among the access logs is followed by the first page beyond them.
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        let mut logs = self.log_prefixes(&prefix.bucket);
        logs.retain(|logs| !prefix.object.starts_with(logs));
        let mut next = Some(PageStart::First);
        while let Some(start) = next {
            let page = self.objects.list(prefix, &start, Verb::List)?;
            tracing::debug!(prefix = %prefix, objects = page.objects.len(), "listed a page");
            let last_name = page.objects.last().map_or("", |it| &it.address.object);
            let entered = logs
                .iter()
                .find(|logs| last_name.starts_with(*logs))
                .cloned();
            next = page.next;
            if let Some(entered) = entered.filter(|_| next.is_some()) {
                logs.remove(&entered);
                next = Some(PageStart::After(format!("{entered}{}", char::MAX)));
            }
            for object in page.objects {
                visit(Listed::of(object));
            }
        }
        Ok(())
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        self.look(address, Verb::Stat)
    }

    fn describe(&self, listed: &Object) -> StoreResult<Object> {
        let now = self.stat(&listed.address)?;
        now.filter(|now| is_same_write(now, listed))
            .ok_or_else(StoreError::changed)
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        match self.key_of(object) {
            Some(key) => self.objects.get(object, Some(&key), consume),
            None => self.with_its_key(&object.address, |key| {
                self.objects.get(object, key, consume)
            }),
        }
    }

    fn read_lock(&self, listed: &ListedLock) -> Lock {
        let file = Object::plain(s3::lock_of(&listed.state), &listed.version.0, 0);
        Lock::labelled(label_in(self, &file))
    }

    fn unlisted_lock(&self, state: &Address) -> StoreResult<Option<Lock>> {
        let rows = self.lock_rows(state)?;
        Ok(rows.first().map(|(_, label)| lock_in_row(label)))
    }
}
