//! What a writer can do on S3. A lock's ID is the one in its label.

use super::access::Role;
use super::locked::{LockedKey, metadata_for_copy, protection_for_copy, usual_protection};
use super::objects::Upload;
use super::protection::{Key, Purpose};
use super::store::S3Store;
use super::tables::lock_in_row;
use super::units::Relatives;
use crate::backend::{Address, BackendBlock, BackendSettings, Layout, Setting, StateRef, s3};
use crate::store::backup_names::state_in_same_bucket;
use crate::store::contract::{CopySource, LockRequest, LockedState, Store, WritableStore};
use crate::store::error::{StoreError, StoreResult};
use crate::store::lock::{LockError, LockId};
use crate::store::object::Object;
use crate::store::outages::Verb;
use std::collections::BTreeMap;

impl S3Store {
    /// Returns the backends that bear on a backup, or on a record beside one. In a state's own
    /// bucket they are that state's.
    fn relatives_of_backup(&self, backup: &Address) -> Relatives {
        let subject = state_in_same_bucket(backup);
        self.aws
            .units
            .relatives_of(subject.as_ref().unwrap_or(backup))
    }

    /// Returns the arguments with which an engine signs in as we do.
    fn sign_in_settings(&self) -> StoreResult<BackendSettings> {
        let session = &self.objects.session;
        let mut settings = self
            .connection
            .settings
            .without(s3::TERRAGRUNT_ROLE_ATTRIBUTES);
        let mut set =
            |name, text: &str| settings.arguments.insert(name, Setting::Text(text.into()));
        set("region", self.objects.region());
        if let Some(keys) = session.terragrunts_keys()? {
            set("access_key", keys.access_key_id());
            set("secret_key", keys.secret_access_key());
            set("token", keys.session_token().unwrap_or_default());
        }
        // Terraform no longer takes a role in the older form.
        let has_older_form = settings.get("role_arn").is_some();
        let mut settings = settings.without(s3::OLD_ROLE_ARGUMENTS);
        if has_older_form && let Some(role) = session.access.roles.last() {
            settings.arguments.insert("assume_role", role_setting(role));
        }
        if let Some(Setting::Map(parts)) =
            settings.arguments.get_mut("assume_role_with_web_identity")
            && let Some(file) = parts.get_mut("web_identity_token_file")
        {
            self.connection.anchor_file(file, &self.aws.environment);
        }
        Ok(settings)
    }
}

impl WritableStore for S3Store {
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        Ok(Box::new(LockedKey::take(self, request)?))
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        let file = self.lock_file(&state.address)?;
        if let Some(cause) = file
            .as_ref()
            .and_then(|(_, lock)| lock.label.unread_because.as_ref())
        {
            return Err(StoreError::other(cause));
        }
        let rows = self.lock_rows(&state.address)?;
        let mut is_locked_by_another = file.is_some() || !rows.is_empty();
        for (rows, label) in rows {
            if lock_in_row(&label).id == *id {
                rows.unlock(&label, Verb::Delete)?;
                is_locked_by_another = false;
            }
        }
        match file {
            Some((file, lock)) if lock.id == *id => self.delete(&file, Verb::Delete),
            _ if is_locked_by_another => Err(StoreError::changed()),
            _ => Ok(()),
        }
    }

    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        let (source, bytes) = CopySource::State(from).download()?;
        let relatives = self.relatives_of_backup(at);
        self.put(&Upload {
            to: at,
            bytes: bytes.into(),
            metadata: metadata_for_copy(Some(&source), at),
            protection: protection_for_copy(self, &relatives, Some(&source), at)?,
            replacing: None,
            verb: Verb::Copy,
        })?;
        Ok(())
    }

    /// A record holds no secret, but a bucket's policy may demand a key of every write.
    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        self.put(&Upload {
            to: at,
            bytes: bytes.into(),
            metadata: BTreeMap::new(),
            protection: usual_protection(self, &self.relatives_of_backup(at), Purpose::State)?,
            replacing: None,
            verb: Verb::Create,
        })?;
        Ok(())
    }

    fn remove_folder_marker(&self, marker: &Object) -> StoreResult<()> {
        self.delete(marker, Verb::Delete)
    }

    /// The block names no lock table, since we hold the locks and see to the digests.
    fn backend_block(&self, state: &StateRef, object: &Object) -> StoreResult<BackendBlock> {
        let Layout::S3 { workspace_prefix } = &state.group.layout else {
            return Err(StoreError::other("it is no state of the s3 backend"));
        };
        let mut settings = self.sign_in_settings()?;
        let relatives = self.aws.units.relatives_of(&state.address);
        let object = self.describe(object)?;
        let protection = protection_for_copy(self, &relatives, Some(&object), &state.address)?;
        let key = match protection.key {
            Key::Unnamed => None,
            Key::Kms(name) => Some(Some(("kms_key_id", name))),
            // The engine reads with the key that it writes with, so it must be the state's own.
            Key::Managed | Key::Customer(_) => Some(
                self.key_of(&object)
                    .map(|key| ("sse_customer_key", key.base64())),
            ),
        };
        let encrypt = key.is_some().then(|| ("encrypt", "true".to_string()));
        let acl = protection.acl.map(|acl| ("acl", acl));
        for (name, text) in [key.flatten(), encrypt, acl].into_iter().flatten() {
            settings.arguments.insert(name, Setting::Text(text));
        }
        let unit = relatives.most_current();
        if let Some(tags) = unit.and_then(|it| it.connection.settings.get("state_tags")) {
            settings.arguments.insert("state_tags", tags.clone());
        }
        Ok(s3::block_for(
            &state.key_address(),
            workspace_prefix,
            settings,
        ))
    }
}

/// Returns a role as the `assume_role` argument takes it.
fn role_setting(role: &Role) -> Setting {
    let text = |text: &Option<String>| text.clone().map(Setting::Text);
    let list = |texts: &Vec<String>| (!texts.is_empty()).then(|| Setting::List(texts.clone()));
    let tags = role
        .tags
        .iter()
        .map(|(name, it)| (name.clone(), Setting::Text(it.clone())));
    let parts = [
        ("role_arn", Some(Setting::Text(role.arn.clone()))),
        ("session_name", text(&role.session_name)),
        ("external_id", text(&role.external_id)),
        (
            "duration",
            text(&role.seconds.map(|seconds| format!("{seconds}s"))),
        ),
        ("policy", text(&role.policy)),
        ("policy_arns", list(&role.policy_arns)),
        (
            "tags",
            (!role.tags.is_empty()).then(|| Setting::Map(tags.collect())),
        ),
        ("transitive_tag_keys", list(&role.transitive_tag_keys)),
    ];
    let set = parts
        .into_iter()
        .filter_map(|(name, part)| Some((name.into(), part?)));
    Setting::Map(set.collect())
}
