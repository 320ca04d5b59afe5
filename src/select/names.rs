//! What `--unit` and `--workspace` select.

use crate::backend::{Address, DEFAULT_WORKSPACE, StateGroup};
use crate::base::text::{glob, printable};
use crate::base::{Error, ErrorExt, Result};
use crate::hcl::clean_slash_path;
use crate::scan::{Finding, Scan};
use crate::terragrunt::{Role, Unit};
use globset::GlobMatcher;
use miette::{IntoDiagnostic, WrapErr};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// What a name may select, where it could mean both an orphan and a live unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    Neither,
    /// For `move`, which can only ever take an orphan.
    Orphans,
    /// For `forget --only`, where a glob takes live units too.
    GlobsTakeAll,
}

/// One selected state, which may not exist. It has either a finding or a live unit.
#[derive(Clone)]
pub struct Choice<'a> {
    pub address: Address,
    pub finding: Option<&'a Finding>,
    pub live: Option<&'a Unit>,
    /// It was not named by itself.
    pub in_bulk: bool,
}

impl<'a> Choice<'a> {
    pub fn of(finding: &'a Finding, in_bulk: bool) -> Self {
        Self {
            address: finding.address.clone(),
            finding: Some(finding),
            live: None,
            in_bulk,
        }
    }

    pub fn unit_path(&self) -> Option<&'a str> {
        self.live
            .map(|unit| unit.path.as_str())
            .or_else(|| self.finding?.unit.as_deref())
    }
}

/// A live unit, or the findings of one home.
struct Entry<'a> {
    /// A unit's path; or with no history, the object's folder.
    name: String,
    live: Option<&'a Unit>,
    findings: Vec<&'a Finding>,
}

impl Entry<'_> {
    fn is_orphan(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_orphan())
    }

    fn describe(&self) -> String {
        let address = self
            .findings
            .first()
            .map(|finding| &finding.address)
            .or(self.live.and_then(Unit::address));
        let kind = self
            .findings
            .first()
            .map_or("live", |finding| finding.status.name());
        format!(
            "{} ({kind})  {}",
            printable(&self.name),
            address.map(Address::to_string).unwrap_or_default()
        )
    }
}

pub struct Names<'a> {
    scan: &'a Scan,
    entries: Vec<Entry<'a>>,
    by_last_segment: FxHashMap<String, Vec<usize>>,
}

fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn ends_with_segments(name: &str, end: &str) -> bool {
    name.strip_suffix(end)
        .is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

fn matcher(text: &str) -> Result<GlobMatcher> {
    glob(text)
        .into_diagnostic()
        .wrap_err("cannot read the glob")
}

fn retain_if_any<T>(items: &mut Vec<T>, keep: impl Fn(&T) -> bool) {
    if items.iter().any(&keep) {
        items.retain(keep);
    }
}

fn ambiguous(name: &str, candidates: impl Iterator<Item = String>) -> Error {
    let lines: String = candidates.map(|line| format!("\n  {line}")).collect();
    Error::msg(format!(
        "`{}` fits more than one unit:{lines}",
        printable(name)
    ))
    .with_hint("Give more of the path, or the state's address.")
}

impl<'a> Names<'a> {
    pub fn new(scan: &'a Scan) -> Self {
        let units = || {
            scan.tree
                .shown_units()
                .filter(|unit| !matches!(unit.role, Role::Parent | Role::StackSource))
        };
        let mut entries: Vec<Entry<'_>> = units()
            .map(|unit| Entry {
                name: unit.path.clone(),
                live: Some(unit),
                findings: Vec::new(),
            })
            .collect();
        // What follows the unit's own name in live addresses, such as `terraform.tfstate/`.
        let tail = |unit: &'a Unit| {
            Some(
                unit.address()?
                    .folder()
                    .rsplit_once(&format!("{}/", last_segment(&unit.path)))?
                    .1,
            )
        };
        let tails: FxHashSet<&str> = units()
            .filter(|unit| !unit.namespaces.is_empty())
            .filter_map(tail)
            .collect();
        let mut homes = BTreeMap::<StateGroup, Vec<&Finding>>::new();
        for finding in &scan.findings {
            homes
                .entry(finding.address.home())
                .or_default()
                .push(finding);
        }
        for (StateGroup { key: folder, .. }, findings) in homes {
            let bare = tails
                .iter()
                .filter(|tail| ends_with_segments(&folder, tail))
                .map(|tail| &folder[..folder.len() - tail.len()])
                .min();
            let by_folder = || bare.unwrap_or(&folder).trim_end_matches('/').to_string();
            let name = findings[0]
                .unit
                .clone()
                .filter(|_| findings[0].is_orphan())
                .unwrap_or_else(by_folder);
            entries.push(Entry {
                name,
                live: None,
                findings,
            });
        }
        let mut by_last_segment = FxHashMap::<String, Vec<usize>>::default();
        for (index, entry) in entries.iter().enumerate() {
            by_last_segment
                .entry(last_segment(&entry.name).into())
                .or_default()
                .push(index);
        }
        Self {
            scan,
            entries,
            by_last_segment,
        }
    }

    /// What to give `--unit` for this finding: its unit's path if that selects nothing else, or else its address.
    pub fn shortest(&self, finding: &Finding, prefer: Prefer, this_workspace_only: bool) -> String {
        let selects_it = |path: &&String| matches!(self.by_name(path, prefer)[..], [only] if only.findings.iter().any(|f| f.address == finding.address));
        finding
            .unit
            .as_ref()
            .filter(|_| !this_workspace_only)
            .filter(selects_it)
            .cloned()
            .unwrap_or_else(|| finding.address.url())
    }

    /// A name as a clean path, and whether it starts at the working directory and so is a whole one.
    fn path(&self, name: &str) -> (String, bool) {
        let anchored = matches!(name.split('/').next(), Some("." | ".."));
        (
            clean_slash_path(&if anchored {
                format!("{}/{name}", self.scan.tree.focus)
            } else {
                name.into()
            }),
            anchored,
        )
    }

    fn by_name(&self, name: &str, prefer: Prefer) -> Vec<&Entry<'a>> {
        let (path, anchored) = self.path(name);
        let candidates = self
            .by_last_segment
            .get(last_segment(&path))
            .into_iter()
            .flatten()
            .map(|&index| &self.entries[index]);
        let mut fitting: Vec<&Entry<'_>> = candidates
            .filter(|e| e.name == path || (!anchored && ends_with_segments(&e.name, &path)))
            .collect();
        // The states of a unit's other environments do not make its name ambiguous.
        retain_if_any(&mut fitting, |entry| {
            entry.is_orphan() || (entry.live.is_some() && prefer != Prefer::Orphans)
        });
        retain_if_any(&mut fitting, |entry| {
            entry.is_orphan() || entry.live.is_some()
        });
        if fitting
            .iter()
            .all(|entry| entry.live.is_some() == fitting[0].live.is_some())
        {
            retain_if_any(&mut fitting, |entry| entry.name == path);
        }
        fitting
    }

    fn by_glob(&self, text: &str, prefer: Prefer) -> Result<Vec<&Entry<'a>>> {
        let (path, anchored) = self.path(text);
        let (url, whole, trailing) = (
            matcher(text)?,
            matcher(&path)?,
            matcher(&format!("**/{path}"))?,
        );
        let eligible = self.entries.iter().filter(|entry| {
            entry.is_orphan() || (entry.live.is_some() && prefer == Prefer::GlobsTakeAll)
        });
        let from_root = |entry: &&Entry<'_>| {
            whole.is_match(&entry.name)
                || entry.findings.iter().any(|f| url.is_match(f.address.url()))
        };
        let mut fitting: Vec<&Entry<'_>> = eligible
            .filter(|entry| from_root(entry) || (!anchored && trailing.is_match(&entry.name)))
            .collect();
        retain_if_any(&mut fitting, from_root);
        Ok(fitting)
    }

    pub fn select(
        &self,
        names: &[String],
        workspaces: &[String],
        prefer: Prefer,
    ) -> Result<Vec<Choice<'a>>> {
        let workspaces: Vec<GlobMatcher> = workspaces
            .iter()
            .map(|text| matcher(text))
            .collect::<Result<_>>()?;
        let mut chosen = BTreeMap::new();
        for name in names {
            let choices = self.select_one(name, &workspaces, prefer)?;
            if choices.is_empty() {
                return Err(Error::msg(format!(
                    "`{}` has no state in such a workspace",
                    printable(name)
                )));
            }
            chosen.extend(
                choices
                    .into_iter()
                    .map(|choice| (choice.address.clone(), choice)),
            );
        }
        Ok(chosen.into_values().collect())
    }

    fn select_one(
        &self,
        name: &str,
        workspaces: &[GlobMatcher],
        prefer: Prefer,
    ) -> Result<Vec<Choice<'a>>> {
        let address = Address::parse(name);
        if let Some(choices) = address
            .as_ref()
            .map(|address| self.by_address(address, workspaces))
            .filter(|found| !found.is_empty())
        {
            return Ok(choices);
        }
        let named = if address.is_some() {
            Vec::new()
        } else {
            self.by_name(name, prefer)
        };
        match named[..] {
            [
                Entry {
                    live: Some(unit), ..
                },
            ] if unit.address().is_none() => self.doubtful_states(unit),
            [only] => Ok(self.states_of(only, workspaces, false)),
            [_, ..] => Err(ambiguous(name, named.iter().map(|entry| entry.describe()))),
            [] if name.contains(['*', '?', '[', '{']) => match &self.by_glob(name, prefer)?[..] {
                [] => Err(self.no_fit(
                    name,
                    if prefer == Prefer::GlobsTakeAll {
                        "unit or orphan"
                    } else {
                        "orphan"
                    },
                )),
                entries => Ok(entries
                    .iter()
                    .flat_map(|entry| self.states_of(entry, workspaces, true))
                    .collect()),
            },
            [] => Err(self.no_fit(name, "unit or orphan")),
        }
    }

    fn no_fit(&self, name: &str, kind: &str) -> Error {
        let focus = &self.scan.tree.focus;
        let place = if focus == "." {
            String::new()
        } else {
            format!(" in the working directory, {}", printable(focus))
        };
        Error::msg(format!("`{}` fits no {kind}{place}", printable(name))).with_hint(
            match self.scan.errors.first() {
                Some(error) => format!("The scan was incomplete: {}", error.failure.sentence()),
                None => "`tgorphan plan` lists the orphans, and `tgorphan units` the units.".into(),
            },
        )
    }

    /// For a unit with no address: the states that it might own, so that a guard can say why they stay.
    fn doubtful_states(&self, unit: &Unit) -> Result<Vec<Choice<'a>>> {
        let doubtful =
            self.scan.findings.iter().filter(|finding| {
                !finding.is_orphan() && finding.unit.as_ref() == Some(&unit.path)
            });
        let choices: Vec<_> = doubtful.map(|finding| Choice::of(finding, false)).collect();
        if choices.is_empty() {
            Err(unit.no_address())
        } else {
            Ok(choices)
        }
    }

    /// The address of a state or of its lock selects that workspace. That of a folder selects as its unit's name does.
    fn by_address(&self, given: &Address, workspaces: &[GlobMatcher]) -> Vec<Choice<'a>> {
        let listings = &self.scan.listings;
        let folder = given
            .bucket
            .object(format!("{}/", given.object.trim_end_matches('/')).trim_start_matches('/'));
        // A prefix may itself end in `.tfstate`.
        let is_meant = |state: &Address| {
            listings.objects.contains_key(state)
                || listings.lock(state).is_some()
                || listings.in_home(&folder.home()).is_empty()
        };
        let state = given
            .locked_state()
            .or_else(|| given.is_state().then(|| given.clone()))
            .filter(is_meant);
        let home = state.as_ref().unwrap_or(&folder).home();
        let exact = state.filter(|_| workspaces.is_empty());
        match (
            self.scan
                .tree
                .owners()
                .find(|unit| unit.addresses().any(|own| own.home() == home)),
            exact,
        ) {
            (Some(unit), Some(address)) => vec![Choice {
                address,
                finding: None,
                live: Some(unit),
                in_bulk: false,
            }],
            (Some(unit), None) => {
                self.live_states(unit, &home.bucket.object(&home.key), workspaces, false)
            }
            (None, exact) => {
                let is_it = |finding: &&Finding| {
                    exact.as_ref().map_or_else(
                        || finding.address.home() == home,
                        |address| finding.address == *address,
                    )
                };
                self.states_of(
                    &Entry {
                        name: String::new(),
                        live: None,
                        findings: self.scan.findings.iter().filter(is_it).collect(),
                    },
                    workspaces,
                    false,
                )
            }
        }
    }

    fn states_of(
        &self,
        entry: &Entry<'a>,
        workspaces: &[GlobMatcher],
        in_bulk: bool,
    ) -> Vec<Choice<'a>> {
        if let Some(unit) = entry.live {
            return unit
                .address()
                .map(|own| self.live_states(unit, own, workspaces, in_bulk))
                .unwrap_or_default();
        }
        let wanted = |finding: &&&Finding| {
            workspaces.is_empty()
                || workspaces
                    .iter()
                    .any(|glob| glob.is_match(finding.address.workspace()))
        };
        entry
            .findings
            .iter()
            .filter(wanted)
            .map(|finding| Choice::of(finding, in_bulk))
            .collect()
    }

    fn live_states(
        &self,
        unit: &'a Unit,
        own: &Address,
        workspaces: &[GlobMatcher],
        in_bulk: bool,
    ) -> Vec<Choice<'a>> {
        let choice = |address: Address| Choice {
            address,
            finding: None,
            live: Some(unit),
            in_bulk,
        };
        if workspaces.is_empty() {
            return vec![choice(if own.bucket.scheme == crate::backend::Scheme::Gs {
                own.in_workspace(DEFAULT_WORKSPACE)
            } else {
                own.clone()
            })];
        }
        let listed = self.scan.listings.in_home(&own.home()).into_iter();
        let states = listed.map(|object| {
            object
                .address
                .locked_state()
                .unwrap_or_else(|| object.address.clone())
        });
        states
            .filter(|state| {
                workspaces
                    .iter()
                    .any(|glob| glob.is_match(state.workspace()))
            })
            .map(choice)
            .collect()
    }

    /// The live unit that `--to` names, anywhere in the tree.
    pub fn live_unit(&self, name: &str) -> Result<&'a Unit> {
        let ((path, anchored), home) = (
            self.path(name),
            Address::parse(name).map(|address| address.home()),
        );
        let fits = |unit: &&Unit| {
            unit.path == path
                || (!anchored && ends_with_segments(&unit.path, &path))
                || (home.is_some() && unit.address().map(Address::home) == home)
        };
        let units = self
            .scan
            .tree
            .units
            .iter()
            .filter(|unit| !matches!(unit.role, Role::Parent | Role::StackSource));
        if Address::parse(name).is_some_and(|address| address.workspace() != DEFAULT_WORKSPACE) {
            return Err(
                Error::msg("--to names a unit, and each workspace keeps its name")
                    .with_hint("Give the unit's path."),
            );
        }
        let (mut fitting, tree): (Vec<&Unit>, _) = (units.filter(fits).collect(), &self.scan.tree);
        // A whole path wins, unless it leads away from a unit that the name fits in the working directory.
        if tree.is_in_focus(&path) || !fitting.iter().any(|unit| tree.is_in_focus(&unit.path)) {
            retain_if_any(&mut fitting, |unit| unit.path == path);
        }
        match &fitting[..] {
            &[unit] => Ok(unit),
            [] => Err(
                Error::msg(format!("`{}` fits no live unit", printable(name)))
                    .with_hint("`tgorphan units` lists them."),
            ),
            several => Err(ambiguous(
                name,
                several.iter().map(|unit| printable(&unit.path).into()),
            )),
        }
    }
}
