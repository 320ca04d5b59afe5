//! Who the `s3` backend would sign in as. An argument beats its variables.

use super::endpoints::Endpoints;
use super::errors::unusable_credentials;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreResult};
use crate::store::secret::Secret;
use jiff::SignedDuration;
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A key pair, with its token if it is a temporary one.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys {
    pub id: String,
    pub secret: Secret,
    pub token: Option<Secret>,
}

/// Where the first credentials come from, with which any roles are then assumed.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    BackendsKeys(Keys),
    /// The backend's `profile`, which beats keys in the environment.
    Profile(String),
    KeysInEnvironment(Keys),
    /// The SDK's own search: `AWS_PROFILE`, SSO, web identity, a container's or an instance's role.
    DefaultChain,
}

/// The proof of a web identity.
#[derive(Clone, Debug, PartialEq)]
pub enum WebIdentity {
    Token(Secret),
    /// A file that holds a token, and that may be rewritten while we run.
    File(PathBuf),
}

/// A role to assume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Role {
    pub arn: String,
    /// With one, the role is assumed with no earlier credentials.
    pub web_identity: Option<WebIdentity>,
    pub session_name: Option<String>,
    pub seconds: Option<i32>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
}

/// All that a session is built from.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub region: Option<String>,
    pub sts_region: Option<String>,
    pub endpoints: Endpoints,
    pub uses_path_style: bool,
    pub uses_fips: Option<bool>,
    pub uses_dual_stack: Option<bool>,
    /// The files of profiles, where they are not the usual ones.
    pub config_files: Vec<PathBuf>,
    pub credentials_files: Vec<PathBuf>,
    pub identity: Identity,
    /// The role that Terragrunt assumes, and whose keys it hands to the engine.
    pub terragrunts_role: Option<Role>,
    /// The roles that the backend then assumes, in order.
    pub roles: Vec<Role>,
    pub allowed_accounts: Vec<String>,
    pub forbidden_accounts: Vec<String>,
}

impl Access {
    /// Reads a unit's settings and the variables. It fails if they are malformed, or if the tree
    /// names a server or a file that is not to be trusted.
    pub fn of(connection: &Connection, environment: &Environment) -> StoreResult<Self> {
        let settings = Settings {
            connection,
            environment,
        };
        let flag = |name, variables| connection.flag(name, variables, environment);
        let identity = settings.identity();
        // Terragrunt's keys reach the engine as variables, and so lose to the backend's own.
        let terragrunts_role = match identity {
            Identity::BackendsKeys(_) | Identity::Profile(_) => None,
            Identity::KeysInEnvironment(_) | Identity::DefaultChain => settings.terragrunts_role(),
        };
        let roles = [settings.web_identity_role()?, settings.backends_role()?];
        let credentials_files = ["shared_credentials_files", "shared_credentials_file"];
        Ok(Self {
            region: settings.text("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]),
            sts_region: settings.text("sts_region", &[]),
            endpoints: Endpoints::of(connection, environment)?,
            uses_path_style: flag("use_path_style", &[]).or(flag("force_path_style", &[]))
                == Some(true),
            uses_fips: flag("use_fips_endpoint", &[]),
            uses_dual_stack: flag("use_dualstack_endpoint", &[]),
            config_files: settings.profile_files(&["shared_config_files"])?,
            credentials_files: settings.profile_files(&credentials_files)?,
            identity,
            terragrunts_role,
            roles: roles.into_iter().flatten().collect(),
            allowed_accounts: connection.list("allowed_account_ids"),
            forbidden_accounts: connection.list("forbidden_account_ids"),
        })
    }
}

#[derive(Clone, Copy)]
struct Settings<'a> {
    connection: &'a Connection,
    environment: &'a Environment,
}

impl Settings<'_> {
    fn text(self, name: &str, variables: &[&str]) -> Option<String> {
        let text = self
            .connection
            .argument_or_variable(name, variables, self.environment);
        text.map(String::from)
    }

    fn identity(self) -> Identity {
        let arguments = ["access_key", "secret_key", "token"];
        if let Some(keys) = keys(arguments.map(|name| self.connection.argument(name))) {
            return Identity::BackendsKeys(keys);
        }
        if let Some(profile) = self.text("profile", &[]) {
            return Identity::Profile(profile);
        }
        let variables = [
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_SESSION_TOKEN",
        ];
        let keys = keys(variables.map(|name| self.environment.first(&[name])));
        keys.map_or(Identity::DefaultChain, Identity::KeysInEnvironment)
    }

    /// Unlike with the backend's arguments, Terragrunt's variables beat its attributes.
    fn terragrunts_role(self) -> Option<Role> {
        let setting = |attribute: &str, new: &str, old: &str| {
            let variables = [format!("TG_{new}"), format!("TERRAGRUNT_{old}")];
            let in_environment = self.environment.first(&[&variables[0], &variables[1]]);
            in_environment.or(self.connection.argument(attribute))
        };
        let (name, duration) = ("IAM_ASSUME_ROLE_SESSION_NAME", "IAM_ASSUME_ROLE_DURATION");
        let token = "IAM_ASSUME_ROLE_WEB_IDENTITY_TOKEN";
        let token_or_file = |given: &str| match self.connection.find_file(given, self.environment) {
            file if file.is_file() => WebIdentity::File(file),
            _ => WebIdentity::Token(Secret::new(given)),
        };
        Some(Role {
            arn: setting("iam_role", "IAM_ASSUME_ROLE", "IAM_ROLE")?.into(),
            web_identity: setting("iam_web_identity_token", token, token).map(token_or_file),
            session_name: setting("iam_assume_role_session_name", name, name).map(String::from),
            seconds: setting("iam_assume_role_duration", duration, duration)
                .and_then(|seconds| seconds.parse().ok()),
            ..Role::default()
        })
    }

    fn web_identity_role(self) -> StoreResult<Option<Role>> {
        let block = "assume_role_with_web_identity";
        if self.connection.settings.get(block).is_none() {
            return Ok(None);
        }
        let part = |name: &str, variable: &str| self.text(&format!("{block}.{name}"), &[variable]);
        let token = part("web_identity_token", "AWS_WEB_IDENTITY_TOKEN");
        let token = token.map(|token| WebIdentity::Token(Secret::new(&token)));
        let file = part("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
        let file = file.map(|name| self.connection.find_file(&name, self.environment));
        let web_identity = token.or(file.map(WebIdentity::File));
        let (Some(arn), Some(_)) = (part("role_arn", "AWS_ROLE_ARN"), &web_identity) else {
            return Err(unusable_credentials(format!(
                "`{block}` lacks its role or its token"
            )));
        };
        Ok(Some(Role {
            web_identity,
            session_name: part("session_name", "AWS_ROLE_SESSION_NAME"),
            ..self.role_in(block, arn)?
        }))
    }

    fn backends_role(self) -> StoreResult<Option<Role>> {
        if let Some(arn) = self.text("assume_role.role_arn", &[]) {
            return self.role_in("assume_role", arn).map(Some);
        }
        let connection = self.connection;
        let seconds = connection.argument("assume_role_duration_seconds");
        Ok(self.text("role_arn", &[]).map(|arn| Role {
            arn,
            session_name: self.text("session_name", &[]),
            seconds: seconds.and_then(|seconds| seconds.parse().ok()),
            external_id: self.text("external_id", &[]),
            policy: self.text("assume_role_policy", &[]),
            policy_arns: connection.list("assume_role_policy_arns"),
            tags: connection.map("assume_role_tags"),
            transitive_tag_keys: connection.list("assume_role_transitive_tag_keys"),
            ..Role::default()
        }))
    }

    fn role_in(self, block: &str, arn: String) -> StoreResult<Role> {
        let part = |name: &str| format!("{block}.{name}");
        let duration = self.connection.argument(&part("duration"));
        let duration = duration.map(str::parse::<SignedDuration>).transpose();
        let duration = duration
            .map_err(|_| StoreError::other(format!("`{block}.duration` is not a duration")))?;
        Ok(Role {
            arn,
            web_identity: None,
            session_name: self.text(&part("session_name"), &[]),
            seconds: duration.and_then(|it| it.as_secs().try_into().ok()),
            external_id: self.text(&part("external_id"), &[]),
            source_identity: self.text(&part("source_identity"), &[]),
            policy: self.text(&part("policy"), &[]),
            policy_arns: self.connection.list(&part("policy_arns")),
            tags: self.connection.map(&part("tags")),
            transitive_tag_keys: self.connection.list(&part("transitive_tag_keys")),
        })
    }

    /// A profile can name a program to run, and an endpoint. So the tree may name only the files
    /// that are the user's own: those in `~/.aws`, and those that the variables name.
    fn profile_files(self, arguments: &[&str]) -> StoreResult<Vec<PathBuf>> {
        let find = |name: &str| self.connection.find_file(name, self.environment).clean();
        let own_folder = find("~/.aws");
        let variables = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"];
        let own_files = variables.map(|name| self.environment.first(&[name]).map(PathBuf::from));
        let mut files = Vec::new();
        for argument in arguments {
            for name in self.connection.list(argument) {
                let file = find(&name.replacen("$HOME/", "~/", 1));
                let is_in_own_folder = own_folder.is_absolute() && file.starts_with(&own_folder);
                if !is_in_own_folder && !own_files.contains(&Some(file.clone())) {
                    let detail = format!("the backend's `{argument}` names a file outside ~/.aws");
                    let hint = "Such a file can run programs. To trust it, name it in \
                                AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE too.";
                    return Err(StoreError::other(detail).with_hint(hint));
                }
                files.push(file);
            }
        }
        Ok(files)
    }
}

fn keys([id, secret, token]: [Option<&str>; 3]) -> Option<Keys> {
    Some(Keys {
        id: id?.trim().into(),
        secret: Secret::new(secret?),
        token: token.map(Secret::new),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::settings::{Pairs, connection, environment};

    const KEYS: [(&str, &str); 2] = [
        ("AWS_ACCESS_KEY_ID", "variable"),
        ("AWS_SECRET_ACCESS_KEY", "s3cr3t"),
    ];

    fn access(arguments: Pairs<'_>, variables: Pairs<'_>) -> StoreResult<Access> {
        Access::of(&connection(arguments), &environment(variables))
    }

    fn roles(arguments: Pairs<'_>, variables: Pairs<'_>) -> Vec<String> {
        let access = access(arguments, variables).unwrap();
        let roles = access.terragrunts_role.into_iter().chain(access.roles);
        roles.map(|role| role.arn).collect()
    }

    #[test]
    fn credentials_follow_the_backends_order() {
        let arguments = [
            ("profile", "p"),
            ("access_key", "argument"),
            ("secret_key", "s3cr3t"),
        ];
        let pair = |id| keys([Some(id), Some("s3cr3t"), None]).unwrap();
        let cases = [
            (
                &arguments[..],
                &KEYS[..],
                Identity::BackendsKeys(pair("argument")),
            ),
            (&arguments[..1], &KEYS[..], Identity::Profile("p".into())),
            (
                &[],
                &KEYS[..],
                Identity::KeysInEnvironment(pair("variable")),
            ),
            (&[], &[("AWS_PROFILE", "p")], Identity::DefaultChain),
        ];
        for (arguments, variables, expected) in cases {
            let access = access(arguments, variables).unwrap();
            assert_eq!(access.identity, expected);
            assert!(!format!("{access:?}").contains("s3cr3t"));
        }
    }

    #[test]
    fn the_backends_roles_chain_on_terragrunts() {
        let web = ("assume_role_with_web_identity.web_identity_token", "token");
        #[rustfmt::skip]
        let cases: [(Pairs<'_>, Pairs<'_>, &[&str]); 6] = [
            (&[("iam_role", "a"), ("assume_role.role_arn", "b")], &[], &["a", "b"]),
            (&[("iam_role", "a")], &[("TG_IAM_ASSUME_ROLE", "flag")], &["flag"]),
            (&[("iam_role", "a"), ("profile", "p")], &[], &[]),
            (&[("role_arn", "old")], &[], &["old"]),
            (&[web, ("assume_role.role_arn", "b")], &[("AWS_ROLE_ARN", "web")], &["web", "b"]),
            (&[], &[("AWS_ROLE_ARN", "web")], &[]),
        ];
        for (arguments, variables, expected) in cases {
            assert_eq!(roles(arguments, variables), expected, "{arguments:?}");
        }
    }

    #[test]
    fn a_duration_is_written_as_in_go() {
        let arguments = [
            ("assume_role.role_arn", "a"),
            ("assume_role.duration", "1h30m"),
        ];
        assert_eq!(
            access(&arguments, &[]).unwrap().roles[0].seconds,
            Some(5400)
        );
    }

    #[cfg(unix)]
    #[test]
    fn the_tree_may_name_only_the_users_own_profile_files() {
        let variables = [("HOME", "/home/kim"), ("AWS_CONFIG_FILE", "/etc/aws")];
        let cases = [
            ("~/.aws/work", true),
            ("$HOME/.aws/credentials", true),
            ("/etc/aws", true),
            ("~/.aws/../repo/config", false),
            ("config", false),
        ];
        for (file, is_trusted) in cases {
            for argument in ["shared_config_files", "shared_credentials_file"] {
                let access = access(&[(argument, file)], &variables);
                assert_eq!(access.is_ok(), is_trusted, "{argument} = {file}");
            }
        }
    }
}
