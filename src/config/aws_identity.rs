//! Terragrunt's functions that ask AWS who the caller is. Each counts as a variable.

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

/// One such function. Its key in an `environment` block is its name without `get_`.
#[derive(Clone, Copy, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "aws_")]
pub enum AwsVariable {
    AccountId,
    AccountAlias,
    CallerIdentityArn,
    CallerIdentityUserId,
}

impl AwsVariable {
    /// Returns the one that a key of an `environment` block sets, if any.
    pub fn with_key(key: &str) -> Option<Self> {
        Self::iter().find(|each| each.key() == key)
    }

    /// Returns the one that a variable's name stands for, if any.
    pub fn with_name(name: &str) -> Option<Self> {
        Self::with_key(name.strip_prefix("get_")?.strip_suffix("()")?)
    }

    /// Returns its key in an `environment` block.
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// Returns its name among the environment variables. No shell can set such a name, so only an
    /// `environment` block or the answer of AWS gives it a value.
    pub fn name(self) -> String {
        format!("get_{}()", self.key())
    }
}
