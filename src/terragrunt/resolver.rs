//! Turns a site into units, with the current variables.

use super::config::{Choices, Observed, Run, Scope, Surroundings};
use super::environments::Variables;
use super::module::ModuleSource;
use super::stack::{Expansion, Member};
use super::trace::Key;
use super::{Environments, FileCache, Site, Unit, might_own};
use crate::backend::{BackendSettings, Location, Pattern, Scheme};
use crate::base::paths::{folder_of, relative_name};
use crate::files::Files;
use crate::hcl::{self, Gap, Value};
use path_clean::PathClean;
use std::path::{Path, PathBuf};

pub struct Resolver<'a> {
    pub root: &'a Path,
    pub files: &'a dyn Files,
    pub environments: &'a Environments,
    file_cache: FileCache,
}

#[derive(Default)]
pub struct SiteUnits {
    pub units: Vec<Unit>,
    pub trace: Vec<Key>,
    pub included: Vec<PathBuf>,
    pub stack_sources: Vec<PathBuf>,
}

/// What one evaluation says of one unit.
pub(super) struct Answer {
    pub location: Location,
    backend: BackendSettings,
    /// But for its trace, which has gone to the site's.
    pub observed: Observed,
    pub choices: Choices,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Path, files: &'a dyn Files, environments: &'a Environments) -> Self {
        Self {
            root,
            files,
            environments,
            file_cache: FileCache::default(),
        }
    }

    pub(super) fn surroundings<'s>(
        &'s self,
        variables: &'s Variables,
        open: bool,
    ) -> Surroundings<'s> {
        let Self {
            files,
            file_cache,
            environments,
            ..
        } = self;
        Surroundings {
            files: *files,
            file_cache,
            environments,
            variables,
            open,
            fresh: false,
            values: &[],
        }
    }

    pub(super) fn expand(
        &self,
        site: &Site,
        variables: &Variables,
        open: bool,
        visit: &mut dyn FnMut(Member<'_>, &mut Observed),
    ) -> (Observed, Vec<PathBuf>) {
        let mut expansion = Expansion::new(visit);
        expansion.site(self.surroundings(variables, open), site, "", None);
        (expansion.observed, expansion.sources)
    }

    pub fn resolve(&self, site: &Site) -> SiteUnits {
        let mut found = SiteUnits::default();
        let Some(declared_in) = site.file(self.files, self.environments) else {
            return found;
        };
        let (observed, sources) = self.expand(
            site,
            &self.environments.current,
            false,
            &mut |member, observed| {
                let unit = self.unit(&member, &declared_in, observed, &mut found.included);
                found.units.push(unit);
            },
        );
        (found.trace, found.stack_sources) = (observed.trace, sources);
        if !observed.variables.is_empty() {
            self.add_other_environments(site, &mut found);
        }
        found.trace.sort_unstable();
        found.trace.dedup();
        found
    }

    fn unit(
        &self,
        member: &Member<'_>,
        declared_in: &Path,
        observed: &mut Observed,
        included: &mut Vec<PathBuf>,
    ) -> Unit {
        let (mut dependencies, mut has_remote_module) = (Vec::new(), false);
        let answer = self.answer(
            member,
            Choices::default(),
            observed,
            |run, scope, location| {
                included.extend(run.included_files(scope));
                dependencies = self.dependencies(run, scope);
                has_remote_module = matches!(location, Location::NoBackend)
                    && matches!(run.module_source(scope), Ok(ModuleSource::Remote));
            },
        );
        let in_stack = !member.block.is_empty();
        let source_folder = if in_stack {
            member.around.files.origin(member.folder)
        } else {
            member.folder.into()
        };
        let mut unit = Unit {
            block: member.block.into(),
            stack_values: in_stack.then(|| member.values.map(describe_values).unwrap_or_default()),
            is_whole_stack: member.is_whole_stack,
            backend: answer.backend,
            relative_paths: answer.observed.relative_paths,
            variables: answer.observed.variables.into_iter().collect(),
            dependencies,
            ..Unit::new(
                relative_name(self.root, member.folder),
                declared_in.into(),
                source_folder.into(),
                answer.location,
            )
        };
        match &unit.location {
            Location::Known(state) => unit
                .namespaces
                .extend(state.address.namespace(&unit.relative_paths)),
            Location::Unresolved(_, pattern) => {
                (unit.might_own, unit.blind) = might_own::of_member(pattern.as_ref(), member)
            }
            // The backend block may be in the module.
            _ if has_remote_module => unit.might_own = might_own::by_name(None, member.folder),
            _ => {}
        }
        // A file left by an earlier run may decide the address here, and be absent where the unit is deployed.
        if answer.observed.met_leftover {
            let fresh = Member {
                around: Surroundings {
                    fresh: true,
                    ..member.around
                },
                file: member.file.clone(),
                ..*member
            };
            let there = self
                .answer(&fresh, Choices::default(), observed, |_, _, _| {})
                .location;
            unit.owns_in_other_environments.extend(
                there
                    .state()
                    .filter(|there| Some(*there) != unit.state())
                    .cloned()
                    .map(Pattern::new),
            );
        }
        unit
    }

    /// Evaluates the address. What `afterwards` evaluates is no part of it, so it is not observed.
    pub(super) fn answer(
        &self,
        member: &Member<'_>,
        choices: Choices,
        site: &mut Observed,
        afterwards: impl FnOnce(&Run<'_>, &Scope, &Location),
    ) -> Answer {
        let unresolved = |gap: &Gap| {
            (
                Location::Unresolved(gap.problem().clone(), None),
                BackendSettings::default(),
            )
        };
        let (file, document) = match &member.file {
            Ok(file) => file,
            Err(gap) => {
                let (location, backend) = unresolved(gap);
                return Answer {
                    location,
                    backend,
                    observed: Observed::default(),
                    choices,
                };
            }
        };
        let (run, scope) = Run::start(member.around, file, document, choices);
        let (mut location, backend) = match run.backend(&scope) {
            Ok(Some(declared)) => declared.locate(),
            Ok(None) => (Location::NoBackend, BackendSettings::default()),
            Err(gap) => unresolved(&gap),
        };
        let mut observed = run.observed.take();
        afterwards(&run, &scope, &location);
        if let Location::Known(state) = &mut location
            && state.group.bucket.scheme == Scheme::File
        {
            state.group.key =
                relative_name(self.root, &member.folder.join(&state.group.key).clean());
            *state = state.group.workspace(&state.workspace);
        }
        site.trace.append(&mut observed.trace);
        site.variables.extend(observed.variables.iter().cloned());
        Answer {
            location,
            backend,
            observed,
            choices: run.choices.take(),
        }
    }

    fn dependencies(&self, run: &Run<'_>, unit: &Scope) -> Vec<String> {
        let mut paths = Vec::new();
        // A dependency that cannot be worked out is left out. It has no bearing on who owns a state.
        let _ = run.each_block(unit, "", "dependency", |scope, block| {
            if !matches!(run.flag(scope, &block.body, "enabled"), Ok(Some(false))) {
                paths.extend(run.text_argument(scope, block, "config_path"));
            }
        });
        let _ = run.each_block(unit, "", "dependencies", |scope, block| {
            if let Some(Ok(list)) = run.argument(scope, &block.body, "paths") {
                paths.extend(list.elements().flat_map(Value::to_text));
            }
        });
        let name = |path: &str| {
            let path = unit.folder.join(path).clean();
            let is_file = path
                .extension()
                .is_some_and(|extension| extension == "hcl" || extension == "json");
            relative_name(self.root, if is_file { folder_of(&path) } else { &path })
        };
        let mut names: Vec<String> = paths.iter().map(|path| name(path)).collect();
        names.sort();
        names.dedup();
        names
    }
}

fn describe_values(values: &Value) -> String {
    let fields = values.fields().into_iter().flatten();
    fields
        .map(|(name, value)| format!("{name} = {}\n", hcl::encode_json(value).unwrap_or_default()))
        .collect()
}
