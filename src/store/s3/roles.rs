//! The requests that we make of STS: assuming a role, and asking who we are.

use super::access::{Role, WebIdentity};
use super::errors::{store_error, unusable_credentials};
use crate::backend::{Bucket, Scheme};
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::network::Network;
use crate::store::outages::Verb;
use crate::store::secret::Secret;
use aws_credential_types::Credentials;
use aws_sdk_sts::Client;
use aws_sdk_sts::types::{self, PolicyDescriptorType, Tag};
use std::time::SystemTime;

const SESSION_NAME: &str = "tgorphan";

/// Who some credentials belong to.
#[derive(Clone)]
pub struct AwsCaller {
    pub account_id: String,
    pub arn: String,
    pub user_id: String,
}

impl AwsCaller {
    /// Whether these are the credentials of a session of a role.
    pub(super) fn is_session_of(&self, role: &Role) -> bool {
        let name = role.arn.rsplit('/').next().unwrap_or_default();
        let is_in_account = role.arn.split(':').nth(4) == Some(&self.account_id);
        is_in_account && self.arn.contains(&format!(":assumed-role/{name}/"))
    }
}

/// STS, as one set of credentials or none reaches it.
pub struct Sts<'a> {
    pub client: Client,
    pub network: &'a Network,
}

impl Sts<'_> {
    /// Asks who the credentials belong to.
    pub fn caller(&self) -> StoreResult<AwsCaller> {
        let answer = self.request(async || {
            let sent = self.client.get_caller_identity().send().await;
            sent.map_err(|error| store_error(&error, "sts:GetCallerIdentity"))
        })?;
        let missing = || StoreError::other("STS did not say who the caller is");
        Ok(AwsCaller {
            account_id: answer.account.ok_or_else(missing)?,
            arn: answer.arn.ok_or_else(missing)?,
            user_id: answer.user_id.ok_or_else(missing)?,
        })
    }

    /// Returns the keys of a new session of a role. A refusal is an error of kind `Credentials`.
    pub fn assume(&self, role: &Role) -> StoreResult<Credentials> {
        let answer = match &role.web_identity {
            Some(web_identity) => self.assume_with_token(role, &token_of(web_identity)?),
            None => self.assume_with_keys(role),
        };
        let keys = answer.map_err(|error| match error.kind {
            StoreErrorKind::Unavailable => error,
            _ => StoreError::new(
                StoreErrorKind::Credentials,
                format!("{}: {}", role.arn, error.detail),
            )
            .with_summary("a role cannot be assumed")
            .with_hint("Sign in as someone whom the role trusts."),
        })?;
        let keys = keys.ok_or_else(|| StoreError::other("STS gave no keys for a role"))?;
        let expiry = SystemTime::try_from(keys.expiration).ok();
        let token = Some(keys.session_token);
        Ok(Credentials::new(
            keys.access_key_id,
            keys.secret_access_key,
            token,
            expiry,
            "role",
        ))
    }

    fn assume_with_keys(&self, role: &Role) -> StoreResult<Option<types::Credentials>> {
        let mut request = self
            .client
            .assume_role()
            .role_arn(&role.arn)
            .role_session_name(role.session_name.as_deref().unwrap_or(SESSION_NAME))
            .set_duration_seconds(role.seconds)
            .set_external_id(role.external_id.clone())
            .set_source_identity(role.source_identity.clone())
            .set_policy(role.policy.clone())
            .set_policy_arns(policy_arns(role));
        for (key, value) in &role.tags {
            let tag = Tag::builder().key(key).value(value).build();
            request = request.tags(tag.map_err(StoreError::other)?);
        }
        for key in &role.transitive_tag_keys {
            request = request.transitive_tag_keys(key);
        }
        let answer = self.request(async || {
            let sent = request.clone().send().await;
            sent.map_err(|error| store_error(&error, "sts:AssumeRole"))
        })?;
        Ok(answer.credentials)
    }

    fn assume_with_token(
        &self,
        role: &Role,
        token: &Secret,
    ) -> StoreResult<Option<types::Credentials>> {
        let request = self
            .client
            .assume_role_with_web_identity()
            .role_arn(&role.arn)
            .web_identity_token(token.expose())
            .role_session_name(role.session_name.as_deref().unwrap_or(SESSION_NAME))
            .set_duration_seconds(role.seconds)
            .set_policy(role.policy.clone())
            .set_policy_arns(policy_arns(role));
        let answer = self.request(async || {
            let sent = request.clone().send().await;
            sent.map_err(|error| store_error(&error, "sts:AssumeRoleWithWebIdentity"))
        })?;
        Ok(answer.credentials)
    }

    fn request<T>(&self, send: impl AsyncFnMut() -> StoreResult<T>) -> StoreResult<T> {
        // Outages are counted by bucket, and STS counts as the one with no name.
        let no_bucket = Bucket {
            scheme: Scheme::S3,
            name: String::new(),
        };
        self.network.request(&no_bucket, Verb::Stat, send)
    }
}

fn policy_arns(role: &Role) -> Option<Vec<PolicyDescriptorType>> {
    let descriptor = |arn| PolicyDescriptorType::builder().arn(arn).build();
    let arns = &role.policy_arns;
    (!arns.is_empty()).then(|| arns.iter().map(descriptor).collect())
}

fn token_of(web_identity: &WebIdentity) -> StoreResult<Secret> {
    match web_identity {
        WebIdentity::Token(token) => Ok(token.clone()),
        WebIdentity::File(file) => match std::fs::read_to_string(file) {
            Ok(text) => Ok(Secret::new(&text)),
            Err(error) => Err(unusable_credentials(format!("{}: {error}", file.display()))),
        },
    }
}
