//! What `--unit` and `--workspace` select.

use super::{Audit, Finding};
use crate::base::text::printable;
use crate::base::{Context, Failure, Result};
use crate::hcl::clean_slash_path;
use crate::state::{Address, DEFAULT_WORKSPACE, Home};
use crate::tree::{Role, Unit};
use globset::{GlobBuilder, GlobMatcher};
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

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Finding(&'a Finding),
    Live(&'a Unit),
}

/// One selected state. It may not exist.
#[derive(Clone)]
pub struct Choice<'a> {
    pub address: Address,
    pub subject: Subject<'a>,
    pub by_glob: bool,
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
        let address = self.findings.first().map(|finding| &finding.address).or(self.live.and_then(Unit::address));
        let kind = self.findings.first().map_or("live", |finding| finding.status.name());
        format!("  {} ({kind})  {}", printable(&self.name), address.map(Address::to_string).unwrap_or_default())
    }
}

pub struct Names<'a> {
    audit: &'a Audit,
    entries: Vec<Entry<'a>>,
    by_last_segment: FxHashMap<String, Vec<usize>>,
}

fn last_segment(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn ends_with_segments(name: &str, end: &str) -> bool {
    name.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

fn glob(text: &str) -> Result<GlobMatcher> {
    Ok(GlobBuilder::new(text)
        .literal_separator(true)
        .backslash_escape(true)
        .build()
        .context("cannot read the glob")?
        .compile_matcher())
}

impl<'a> Names<'a> {
    pub fn new(audit: &'a Audit) -> Self {
        let units = || {
            audit
                .tree
                .shown_units()
                .filter(|unit| matches!(unit.role, Role::Unit | Role::Ignored | Role::TerraformRoot))
        };
        let mut entries: Vec<Entry<'_>> =
            units().map(|unit| Entry { name: unit.path.clone(), live: Some(unit), findings: Vec::new() }).collect();
        // What follows the unit's own name in live addresses, such as `terraform.tfstate/`.
        let tail =
            |unit: &'a Unit| Some(unit.address()?.folder().rsplit_once(&format!("{}/", last_segment(&unit.path)))?.1);
        let tails: FxHashSet<&str> = units().filter(|unit| !unit.namespaces.is_empty()).filter_map(tail).collect();
        let mut homes = BTreeMap::<Home, Vec<&Finding>>::new();
        audit.findings.iter().for_each(|finding| homes.entry(finding.address.home()).or_default().push(finding));
        for (Home { folder, .. }, findings) in homes {
            let bare = tails
                .iter()
                .filter(|tail| ends_with_segments(&folder, tail))
                .map(|tail| &folder[..folder.len() - tail.len()])
                .min();
            let by_folder = || bare.unwrap_or(&folder).trim_end_matches('/').to_string();
            let name = findings[0].unit.clone().filter(|_| findings[0].is_orphan()).unwrap_or_else(by_folder);
            entries.push(Entry { name, live: None, findings });
        }
        let mut by_last_segment = FxHashMap::<String, Vec<usize>>::default();
        for (index, entry) in entries.iter().enumerate() {
            by_last_segment.entry(last_segment(&entry.name).into()).or_default().push(index);
        }
        Self { audit, entries, by_last_segment }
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

    fn by_name(&self, name: &str, prefer: Prefer) -> Vec<&Entry<'a>> {
        let anchored = name == "." || name == ".." || name.starts_with("./") || name.starts_with("../");
        let name = clean_slash_path(&if anchored { format!("{}/{name}", self.audit.tree.focus) } else { name.into() });
        let candidates =
            self.by_last_segment.get(last_segment(&name)).into_iter().flatten().map(|&index| &self.entries[index]);
        let mut fitting: Vec<&Entry<'_>> =
            candidates.filter(|e| if anchored { e.name == name } else { ends_with_segments(&e.name, &name) }).collect();
        let mut narrow = |keep: &dyn Fn(&Entry<'_>) -> bool| {
            if fitting.iter().any(|entry| keep(entry)) {
                fitting.retain(|entry| keep(entry));
            }
            fitting.iter().all(|entry| entry.live.is_some()) || fitting.iter().all(|entry| entry.live.is_none())
        };
        // The states of a unit's other environments do not make its name ambiguous.
        if narrow(&|entry| entry.is_orphan() || (entry.live.is_some() && prefer != Prefer::Orphans)) {
            narrow(&|entry| entry.name == name);
        }
        fitting
    }

    pub fn select(&self, names: &[String], workspaces: &[String], prefer: Prefer) -> Result<Vec<Choice<'a>>> {
        let workspaces: Vec<GlobMatcher> = workspaces.iter().map(|text| glob(text)).collect::<Result<_>>()?;
        let mut chosen = BTreeMap::new();
        for name in names {
            let choices = self.select_one(name, &workspaces, prefer)?;
            if choices.is_empty() {
                return Err(Failure::new(format!("`{}` has no state in such a workspace", printable(name))));
            }
            chosen.extend(choices.into_iter().map(|choice| (choice.address.clone(), choice)));
        }
        Ok(chosen.into_values().collect())
    }

    fn select_one(&self, name: &str, workspaces: &[GlobMatcher], prefer: Prefer) -> Result<Vec<Choice<'a>>> {
        let address = Address::parse_gs(name);
        if let Some(choices) =
            address.as_ref().map(|address| self.by_address(address, workspaces)).filter(|found| !found.is_empty())
        {
            return Ok(choices);
        }
        let mut entries = if address.is_some() { Vec::new() } else { self.by_name(name, prefer) };
        let by_glob = entries.is_empty() && name.contains(['*', '?', '[', '{']);
        if by_glob {
            entries = self.by_glob(name, prefer)?;
        } else if entries.len() > 1 {
            let listed: Vec<String> = entries.iter().map(|entry| entry.describe()).collect();
            let message = format!("`{}` fits more than one unit:\n{}", printable(name), listed.join("\n"));
            return Err(Failure::new(message).help("Give more of the path, or the state's address."));
        }
        match entries[..] {
            [] => {
                let kind = if by_glob && prefer != Prefer::GlobsTakeAll { "orphan" } else { "unit or orphan" };
                let failure = Failure::new(format!("`{}` fits no {kind}", printable(name)));
                return Err(failure.help(self.audit.errors.first().map_or_else(
                    || "`tgorphan plan` lists the orphans, and `tgorphan units` the units, at and below the working directory.".into(),
                    |error| format!("The scan was incomplete: {}", error.failure.sentence()),
                )));
            }
            [Entry { live: Some(unit), .. }] if unit.address().is_none() && !by_glob => {
                // Its uncertain states are named instead, so that the guard can say why they stay.
                let doubtful =
                    self.audit.findings.iter().filter(|f| !f.is_orphan() && f.unit.as_ref() == Some(&unit.path));
                let choices: Vec<_> = doubtful
                    .map(|f| Choice { address: f.address.clone(), subject: Subject::Finding(f), by_glob })
                    .collect();
                let why = unit.problem().map_or("it has no remote backend", |problem| &problem.reason);
                let unknown = Failure::new(format!("the state of {} is not known: {why}", printable(&unit.path)));
                return if choices.is_empty() { Err(unknown) } else { Ok(choices) };
            }
            _ => {}
        }
        Ok(entries.into_iter().flat_map(|entry| self.states_of(entry, workspaces, by_glob)).collect())
    }

    fn by_glob(&self, text: &str, prefer: Prefer) -> Result<Vec<&Entry<'a>>> {
        let (whole, trailing) = (glob(text)?, glob(&format!("**/{text}"))?);
        let eligible = || {
            self.entries
                .iter()
                .filter(|entry| entry.is_orphan() || (entry.live.is_some() && prefer == Prefer::GlobsTakeAll))
        };
        let fits = |entry: &&Entry<'_>| {
            whole.is_match(&entry.name) || entry.findings.iter().any(|f| whole.is_match(f.address.url()))
        };
        // As with a plain name, a match from the tree's root beats one on trailing segments.
        let from_root: Vec<&Entry<'_>> = eligible().filter(fits).collect();
        Ok(if from_root.is_empty() {
            eligible().filter(|entry| trailing.is_match(&entry.name)).collect()
        } else {
            from_root
        })
    }

    /// The address of a state or of its lock selects that workspace. That of a folder selects as its unit's name does.
    fn by_address(&self, given: &Address, workspaces: &[GlobMatcher]) -> Vec<Choice<'a>> {
        let state = given
            .locked_state()
            .or_else(|| given.is_state().then(|| given.clone()))
            .filter(|_| !given.object.ends_with('/'));
        let folder = given.bucket.object(format!("{}/", given.object.trim_end_matches('/')).trim_start_matches('/'));
        let is_listed =
            |state: &Address| self.audit.objects.contains_key(state) || self.audit.objects.contains_key(&state.lock());
        let folder_is_listed = self.audit.objects_in(&folder.home()).next().is_some();
        let state = state.filter(|state| is_listed(state) || !folder_is_listed);
        let home = state.as_ref().unwrap_or(&folder).home();
        let live = self
            .audit
            .tree
            .units
            .iter()
            .chain(&self.audit.tree.outsiders)
            .find(|unit| unit.addresses().any(|own| own.home() == home));
        let findings = self.audit.findings.iter().filter(|finding| finding.address.home() == home);
        let choices = match (state, live) {
            (Some(address), Some(unit)) if workspaces.is_empty() => {
                return vec![Choice { address, subject: Subject::Live(unit), by_glob: false }];
            }
            (_, Some(unit)) => {
                return self.live_states(
                    unit,
                    &home.bucket.object(format!("{}default.tfstate", home.folder)),
                    workspaces,
                    false,
                );
            }
            (Some(address), None) if workspaces.is_empty() => {
                findings.filter(|finding| finding.address == address).collect()
            }
            (_, None) => findings.collect(),
        };
        self.states_of(&Entry { name: String::new(), live: None, findings: choices }, workspaces, false)
    }

    fn states_of(&self, entry: &Entry<'a>, workspaces: &[GlobMatcher], by_glob: bool) -> Vec<Choice<'a>> {
        if let Some(unit) = entry.live {
            return unit.address().map(|own| self.live_states(unit, own, workspaces, by_glob)).unwrap_or_default();
        }
        let wanted = |finding: &&&Finding| {
            workspaces.is_empty() || workspaces.iter().any(|glob| glob.is_match(finding.address.workspace()))
        };
        entry
            .findings
            .iter()
            .filter(wanted)
            .map(|f| Choice { address: f.address.clone(), subject: Subject::Finding(f), by_glob })
            .collect()
    }

    fn live_states(&self, unit: &'a Unit, own: &Address, workspaces: &[GlobMatcher], by_glob: bool) -> Vec<Choice<'a>> {
        let home = own.home();
        let listed = self
            .audit
            .objects_in(&home)
            .map(|object| object.address.locked_state().unwrap_or_else(|| object.address.clone()));
        let mut addresses: Vec<Address> =
            listed.filter(|state| workspaces.iter().any(|glob| glob.is_match(state.workspace()))).collect();
        addresses.extend(workspaces.is_empty().then(|| own.in_workspace(DEFAULT_WORKSPACE)));
        addresses.into_iter().map(|address| Choice { address, subject: Subject::Live(unit), by_glob }).collect()
    }

    /// The live unit that `--to` names, anywhere in the tree.
    pub fn live_unit(&self, name: &str) -> Result<&'a Unit> {
        let tree = &self.audit.tree;
        let path = clean_slash_path(&if name.starts_with("./") || name.starts_with("../") || name == "." {
            format!("{}/{name}", tree.focus)
        } else {
            name.into()
        });
        let home = Address::parse_gs(name).map(|address| address.home());
        let fits = |unit: &&Unit| {
            ends_with_segments(&unit.path, &path) || (home.is_some() && unit.address().map(Address::home) == home)
        };
        let units = tree.units.iter().filter(|unit| !matches!(unit.role, Role::Parent | Role::StackSource));
        match (tree.unit(&path), &units.filter(fits).collect::<Vec<_>>()[..]) {
            (Some(unit), _) | (None, &[unit]) => Ok(unit),
            (None, []) => {
                Err(Failure::new(format!("`{}` fits no live unit", printable(name)))
                    .help("`tgorphan units` lists them."))
            }
            (None, several) => {
                let listed: Vec<String> = several.iter().map(|unit| format!("  {}", printable(&unit.path))).collect();
                Err(Failure::new(format!("`{}` fits more than one unit:\n{}", printable(name), listed.join("\n")))
                    .help("Give more of the path."))
            }
        }
    }
}
