//! A state that a command is aimed at, and the guards that look at it alone.

use super::{Guard, Objection, Step};
use crate::backend::Address;
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::base::text::{printable, some_of};
use crate::history::Former;
use crate::scan::{Finding, Scan, Status};
use crate::select::Choice;
use crate::store::{Fetched, Object, Stores};
use crate::terragrunt::{Role, Unit};
use crate::tfstate::{Content, Detail, State};
use jiff::SignedDuration;

/// Pipelines that were already running may still write this long after a removal.
const GRACE: SignedDuration = SignedDuration::from_hours(24);

pub struct Target<'a> {
    pub address: Address,
    pub finding: Option<&'a Finding>,
    pub live: Option<&'a Unit>,
    pub former: Option<&'a Former>,
    pub in_bulk: bool,
    /// `None` where there is no state.
    pub object: Option<Object>,
    pub state: State,
}

impl<'a> Target<'a> {
    /// An orphan is taken at the generation that the scan judged.
    pub fn read_all(
        scan: &'a Scan,
        buckets: &Stores,
        choices: &[Choice<'a>],
        detail: Detail,
    ) -> Result<Vec<Self>> {
        let read = |choice: &Choice<'a>| {
            let Choice { finding, live, .. } = *choice;
            let judged =
                finding.and_then(|finding| Some((finding.object.clone(), finding.state.clone()?)));
            let (object, state) = match judged {
                Some(judged) if detail == Detail::Identifiers => judged,
                _ if finding.is_some_and(|finding| !finding.is_orphan()) => (
                    scan.listings.objects.get(&choice.address).cloned(),
                    State::without_resources(Content::Unreadable),
                ),
                judged => {
                    let now = fetch(buckets, &choice.address, detail)?;
                    let (object, state) = now
                        .map_or((None, State::without_resources(Content::Absent)), |now| {
                            (Some(now.object), now.state)
                        });
                    // If it has been written since, the older generation makes the sequence refuse.
                    (judged.map_or(object, |(judged, _)| judged), state)
                }
            };
            let former = finding.and_then(|finding| scan.former_of(finding));
            Ok(Self {
                address: choice.address.clone(),
                finding,
                live,
                former,
                in_bulk: choice.in_bulk,
                object,
                state,
            })
        };
        map_waiting(choices, read).into_iter().collect()
    }

    pub fn unit(&self) -> Option<&'a Unit> {
        self.live.or(self.former.map(|former| &former.unit))
    }

    /// For messages.
    pub fn name(&self) -> String {
        match (self.unit(), self.address.workspace()) {
            (None, _) => self.address.to_string(),
            (Some(unit), crate::backend::DEFAULT_WORKSPACE) => printable(&unit.path).into(),
            (Some(unit), workspace) => {
                printable(&format!("{} (workspace {workspace})", unit.path)).into()
            }
        }
    }

    pub fn step(&self) -> Step {
        Step::new(&self.address, self.unit().map(|unit| unit.path.as_str()))
    }

    pub fn involved(&self) -> (&Address, Option<&Object>) {
        (&self.address, self.object.as_ref())
    }

    pub fn at_stake(&self) -> Option<&Object> {
        self.object
            .as_ref()
            .filter(|_| !self.state.content.is_vacant())
    }

    pub fn not_orphan(&self) -> Option<Objection> {
        Objection::not_orphan(self.finding?)
    }

    /// Whether its unit, with the current variables, resolves to some other state's folder.
    pub fn is_of_another_environment(&self) -> bool {
        self.unit().is_some_and(|unit| {
            unit.address()
                .is_none_or(|own| own.home() != self.address.home())
        })
    }

    /// For commands that take only orphans.
    pub fn live_objection(&self) -> Option<Objection> {
        let why = format!("{} is a live unit, and this is its state.", self.name());
        self.live
            .map(|_| Guard::NotOrphan.objects(why, "Rename or delete its folder first."))
    }

    /// The doubts that an orphan may not be one after all.
    pub fn doubts(&self, scan: &Scan) -> Vec<Objection> {
        let Some(finding) = self.finding.filter(|finding| finding.is_orphan()) else {
            return self.not_orphan().into_iter().collect();
        };
        let mut objections = Vec::new();
        let might_own = |unit: &&Unit| {
            unit.role == Role::Unit
                && unit.blind
                && unit
                    .might_own
                    .iter()
                    .any(|p| p.fits_bucket(&self.address.bucket))
        };
        let blind: Vec<&str> = scan
            .tree
            .owners()
            .filter(might_own)
            .map(|unit| unit.path.as_str())
            .chain(scan.tree.unseen.iter().map(|folder| folder.path.as_str()))
            .collect();
        if !blind.is_empty() {
            let why = format!(
                "Nothing is known of the address of {}, which might be this one.",
                some_of(blind, 3)
            );
            objections.push(Guard::Unresolved.objects(
                why,
                "`tgorphan plan` says how to resolve it. If it is never deployed, add it to ignore_units.",
            ));
        }
        if finding.status == Status::Unclaimed {
            let way = if scan.history.notes.is_empty() {
                "Make sure that no other repository writes it.".into()
            } else {
                scan.history.notes.join(" ")
            };
            let why = format!(
                "No known unit ever had {}, so its owner, protections and providers are unknown.",
                self.address
            );
            objections.push(Guard::NoHistory.objects(why, way));
        }
        let written = self
            .object
            .as_ref()
            .filter(|object| !object.written_by_us())
            .and_then(|object| object.written);
        if let Some((written, landed)) = written.zip(self.former.and_then(|former| former.landed))
            && written.duration_since(landed) > GRACE
        {
            let (written, landed) = (written.strftime("%Y-%m-%d"), landed.strftime("%Y-%m-%d"));
            let why = format!(
                "The state of {} was written on {written}, though the unit went on {landed}.",
                self.name()
            );
            objections.push(Guard::InUse.objects(
                why,
                "Find the branch, checkout or pipeline that still applies it.",
            ));
        }
        objections
    }
}

pub fn fetch(buckets: &Stores, address: &Address, detail: Detail) -> Result<Option<Fetched>> {
    if address.bucket.scheme != crate::backend::Scheme::Gs {
        return Err(crate::base::Error::msg(format!(
            "cannot read {address}: only states in GCS can be read or changed"
        )));
    }
    buckets
        .read_current(address, detail)
        .map_err(|error| error.explain(format_args!("read {address}"), "storage.objects.get"))
}
