//! The reasons to refuse.

use crate::backend::Address;
use crate::base::Error;
use crate::base::text::{printable, unlock_command};
use crate::scan::{Finding, Status};
use crate::store::Lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Unconfirmed,
    Locked,
    Changed,
    NotOrphan,
    Occupied,
    PlanMismatch,
    DeletionProtection,
    StateBucket,
    Live,
    Unresolved,
    NoHistory,
    InUse,
    Renamed,
    SharedResources,
    UnreadStates,
    Dependents,
    PreventDestroy,
    LostConfig,
    AlreadyGone,
}

impl Guard {
    /// Those that `--allow` lifts.
    pub const ALLOWABLE: [Self; 11] = [
        Self::Live,
        Self::Unresolved,
        Self::NoHistory,
        Self::InUse,
        Self::Renamed,
        Self::SharedResources,
        Self::UnreadStates,
        Self::Dependents,
        Self::PreventDestroy,
        Self::LostConfig,
        Self::AlreadyGone,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unconfirmed => "unconfirmed",
            Self::Locked => "locked",
            Self::Changed => "changed",
            Self::NotOrphan => "not-orphan",
            Self::Occupied => "occupied",
            Self::PlanMismatch => "plan-mismatch",
            Self::DeletionProtection => "deletion-protection",
            Self::StateBucket => "state-bucket",
            Self::Live => "live",
            Self::Unresolved => "unresolved",
            Self::NoHistory => "no-history",
            Self::InUse => "in-use",
            Self::Renamed => "renamed",
            Self::SharedResources => "shared-resources",
            Self::UnreadStates => "unread-states",
            Self::Dependents => "dependents",
            Self::PreventDestroy => "prevent-destroy",
            Self::LostConfig => "lost-config",
            Self::AlreadyGone => "already-gone",
        }
    }

    /// `way` is what to do about it, short of allowing it.
    pub fn objects(self, why: impl Into<String>, way: impl Into<String>) -> Objection {
        let mut way: String = way.into();
        if Self::ALLOWABLE.contains(&self) {
            way += &format!(" To go on regardless, pass --allow {}.", self.name());
        }
        Objection {
            guard: self,
            why: why.into(),
            way,
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    pub guard: Guard,
    pub why: String,
    pub way: String,
}

impl Objection {
    pub fn not_orphan(finding: &Finding) -> Option<Self> {
        let way = match finding.status {
            Status::OtherEnvironment => {
                "Set that environment's variables, and name the unit. If it is retired, list the others in environment blocks."
            }
            Status::OnBranch => "Merge or delete that branch first.",
            Status::Uncertain => "`tgorphan units` says how to resolve that unit.",
            Status::Renamed | Status::Deleted | Status::Unclaimed => return None,
        };
        Some(Guard::NotOrphan.objects(
            format!(
                "{} is {}. {}",
                finding.address,
                finding.status.name(),
                finding.reason
            ),
            way,
        ))
    }
    pub fn locked(state: &Address, lock: Option<&Lock>) -> Self {
        let Some(lock) = lock else {
            return Guard::Locked
                .objects(format!("{state} was locked a moment ago."), "Try again.");
        };
        let unlock = unlock_command(&state.url(), &lock.id);
        let why = format!("{state} is locked by {}.", printable(&lock.describe()));
        Guard::Locked.objects(
            why,
            format!("Wait for that run. If it is dead, run `{unlock}`."),
        )
    }
}

/// Why a change did not start.
pub enum Stop {
    Refused(Vec<Objection>),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(failure: Error) -> Self {
        Self::Failed(failure)
    }
}

impl From<Objection> for Stop {
    fn from(objection: Objection) -> Self {
        Self::Refused(vec![objection])
    }
}
