//! The DynamoDB tables that hold a state's lock and its digest.
//!
//! An engine refuses a state whose digest is stale, even once the state is gone. It does not mind a
//! missing one. So we delete the digest before every write, and leave the next to the engine.

use super::cloud::Aws;
use super::errors::store_error;
use super::session::Session;
use super::units::Relatives;
use crate::backend::Address;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::lock::{Lock, LockLabel};
use crate::store::outages::Verb;
use aws_sdk_dynamodb::types::AttributeValue;
use std::sync::Arc;

/// The variable that names a lock table which the tree does not tell.
const TABLE_VARIABLE: &str = "TGORPHAN_LOCK_TABLE";
const KEY_COLUMN: &str = "LockID";
const LABEL_COLUMN: &str = "Info";
const DIGEST_SUFFIX: &str = "-md5";
const NEEDS: &str = "dynamodb:GetItem, dynamodb:PutItem and dynamodb:DeleteItem";

/// Returns the name of a state's row, which is also the `Path` in its lock's label.
pub fn row_name(state: &Address) -> String {
    format!("{}/{}", state.bucket.name, state.object)
}

/// One state's rows in one table.
#[derive(Clone)]
pub struct Rows {
    session: Arc<Session>,
    table: String,
    state: Address,
}

impl Rows {
    /// Returns the text of the lock's label, if the state is locked.
    pub fn label(&self, verb: Verb) -> StoreResult<Option<String>> {
        let request = self.session.dynamodb()?.get_item().table_name(&self.table);
        let request = request.key(KEY_COLUMN, self.key("")).consistent_read(true);
        let found = self.request(verb, async || {
            let sent = request.clone().send().await;
            sent.map_err(|error| store_error(&error, NEEDS))
        })?;
        Ok(found.item.map(|row| match row.get(LABEL_COLUMN) {
            Some(AttributeValue::S(label)) => label.clone(),
            _ => String::new(),
        }))
    }

    /// Takes the lock. It fails with `Changed` if the state has one with another label.
    pub fn lock(&self, label: &str) -> StoreResult<()> {
        // Our own label may be there already, if the reply to an earlier try was lost.
        let request = self
            .session
            .dynamodb()?
            .put_item()
            .table_name(&self.table)
            .item(KEY_COLUMN, self.key(""))
            .item(LABEL_COLUMN, AttributeValue::S(label.into()))
            .condition_expression(format!(
                "attribute_not_exists({KEY_COLUMN}) OR {LABEL_COLUMN} = :label"
            ))
            .expression_attribute_values(":label", AttributeValue::S(label.into()));
        self.request(Verb::Create, async || {
            let sent = request.clone().send().await;
            sent.map(drop).map_err(|error| store_error(&error, NEEDS))
        })
    }

    /// Removes the lock if it has this label. Any other is left as it is.
    pub fn unlock(&self, label: &str, verb: Verb) -> StoreResult<()> {
        let request = self
            .session
            .dynamodb()?
            .delete_item()
            .table_name(&self.table)
            .key(KEY_COLUMN, self.key(""))
            .condition_expression(format!(
                "attribute_not_exists({LABEL_COLUMN}) OR {LABEL_COLUMN} = :label"
            ))
            .expression_attribute_values(":label", AttributeValue::S(label.into()));
        let deleted = self.request(verb, async || {
            let sent = request.clone().send().await;
            sent.map(drop).map_err(|error| store_error(&error, NEEDS))
        });
        match deleted {
            Err(error) if error.kind == StoreErrorKind::Changed => Ok(()),
            deleted => deleted,
        }
    }

    /// Deletes the state's digest, if it has one.
    pub fn delete_digest(&self) -> StoreResult<()> {
        let request = self
            .session
            .dynamodb()?
            .delete_item()
            .table_name(&self.table);
        let request = request.key(KEY_COLUMN, self.key(DIGEST_SUFFIX));
        self.request(Verb::Delete, async || {
            let sent = request.clone().send().await;
            sent.map(drop).map_err(|error| store_error(&error, NEEDS))
        })
    }

    fn key(&self, suffix: &str) -> AttributeValue {
        AttributeValue::S(row_name(&self.state) + suffix)
    }

    fn request<T>(&self, verb: Verb, send: impl AsyncFnMut() -> StoreResult<T>) -> StoreResult<T> {
        let answer = self.session.network.request(&self.state.bucket, verb, send);
        answer.map_err(|mut error| {
            error.detail = format!("the lock table {}: {}", self.table, error.detail);
            if error.kind != StoreErrorKind::NotFound {
                return error;
            }
            error
                .with_summary("a lock table was not found")
                .with_hint("Check that these credentials are for the table's account and region.")
        })
    }
}

/// Returns the lock that a row's label stands for.
pub fn lock_in_row(label: &str) -> Lock {
    Lock::labelled(LockLabel::read(&mut label.as_bytes()))
}

/// A table in which some engine may lock a state.
pub struct Table {
    pub name: String,
    /// The ways to it, in the order to try them. One name may be a table in each account.
    ways: Vec<StoreResult<Rows>>,
    /// Whether an engine uses it for this state today. An older table may be gone or closed to us,
    /// as after a move to lock files.
    is_required: bool,
}

/// What came of a request to a table.
pub enum Reached<T> {
    Answer(Rows, T),
    /// The table is not required, and is gone.
    Gone,
    /// The table is not required, and is closed to us.
    Closed,
}

impl Table {
    /// Returns the tables of a state's relatives, and the one that the user names. It fails if the
    /// state's own is not known.
    pub fn all_for(
        aws: &Aws,
        buckets_session: &Arc<Session>,
        state: &Address,
        relatives: &Relatives,
    ) -> StoreResult<Vec<Self>> {
        let mut tables: Vec<Self> = Vec::new();
        let mut add = |name: &str, session: StoreResult<Arc<Session>>, is_required: bool| {
            let position = tables.iter().position(|table| table.name == name);
            let position = position.unwrap_or_else(|| {
                tables.push(Self {
                    name: name.into(),
                    ways: Vec::new(),
                    is_required: false,
                });
                tables.len() - 1
            });
            tables[position].is_required |= is_required;
            tables[position].ways.push(session.map(|session| Rows {
                session,
                table: name.into(),
                state: state.clone(),
            }));
        };

        let named_by_user = aws.environment.first(&[TABLE_VARIABLE]);
        if let (None, Some(first)) = (named_by_user, relatives.all().next()) {
            let hint = format!("Name the table in {TABLE_VARIABLE}.");
            let known = first.connection.require_known("dynamodb_table");
            known.map_err(|error| error.with_hint(hint))?;
        }
        for backend in &relatives.own {
            if let Some(name) = backend.table() {
                add(name, aws.session(&backend.connection), backend.is_in_use());
            }
        }
        if let Some(nearest) = &relatives.nearest
            && let Some(name) = nearest.table()
        {
            // Another table than the state's own may be that of another team or account.
            let mut own_tables = relatives.own.iter().map(|backend| backend.table());
            let is_required = relatives.own.is_empty() || own_tables.any(|own| own == Some(name));
            add(name, aws.session(&nearest.connection), is_required);
        }
        if let Some(name) = named_by_user {
            add(name, Ok(buckets_session.clone()), true);
        }
        Ok(tables)
    }

    /// Makes a request by the first way that leads to the table.
    pub fn ask<T>(&self, request: impl Fn(&Rows) -> StoreResult<T>) -> StoreResult<Reached<T>> {
        let mut first_refusal: Option<StoreError> = None;
        for way in &self.ways {
            let refusal = match way.as_ref().map(|rows| (rows, request(rows))) {
                Ok((rows, Ok(answer))) => return Ok(Reached::Answer(rows.clone(), answer)),
                Ok((_, Err(error))) if !is_out_of_reach(&error) => return Err(error),
                Ok((_, Err(error))) => error,
                Err(unusable_settings) => unusable_settings.clone(),
            };
            first_refusal.get_or_insert(refusal);
        }
        match first_refusal {
            Some(error) if self.is_required => Err(error),
            Some(error) if error.kind != StoreErrorKind::NotFound => Ok(Reached::Closed),
            _ => Ok(Reached::Gone),
        }
    }
}

fn is_out_of_reach(error: &StoreError) -> bool {
    matches!(
        error.kind,
        StoreErrorKind::NotFound | StoreErrorKind::Forbidden | StoreErrorKind::Credentials
    )
}
