//! Turns a site into units: once with the current variables, then with every other value that they could have.

use super::config::{Choices, Observed, Run, Scope, Surroundings};
use super::discovery::GENERATED_FOLDER;
use super::files::{folder_of, relative_name};
use super::stack::{Expansion, Member};
use super::trace::Key;
use super::variables::Variables;
use super::{Files, Library, Site, Unit, Worlds};
use crate::hcl::{self, Gap, Kind, Value, has_holes};
use crate::state::{Address, Backend, Location, Pattern, Scheme};
use path_clean::PathClean;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// How many combinations of unknown conditions are tried before they are all just called unknown.
const MOST_FORKS: usize = 64;

pub struct Resolver<'a> {
    pub root: &'a Path,
    pub files: &'a dyn Files,
    pub worlds: &'a Worlds,
    library: Library,
}

#[derive(Default)]
pub struct SiteUnits {
    pub units: Vec<Unit>,
    pub trace: Vec<Key>,
    pub included: Vec<PathBuf>,
    pub stack_sources: Vec<PathBuf>,
}

/// What one evaluation says of one unit.
struct Answer {
    location: Location,
    backend: Backend,
    relative_paths: Vec<String>,
    variables: Vec<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(root: &'a Path, files: &'a dyn Files, worlds: &'a Worlds) -> Self {
        Self { root, files, worlds, library: Library::default() }
    }

    pub(super) fn surroundings<'s>(&'s self, variables: &'s Variables, open: bool) -> Surroundings<'s> {
        Surroundings { files: self.files, library: &self.library, worlds: self.worlds, variables, open, values: &[] }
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
        let Some(declared_in) = site.file(self.files, self.worlds) else { return found };
        let mut identities = FxHashMap::<String, usize>::default();
        let (observed, sources) = self.expand(site, &self.worlds.current, false, &mut |member, observed| {
            identities.insert(member.identity.into(), found.units.len());
            let unit = self.unit(&member, &declared_in, observed, &mut found.included);
            found.units.push(unit);
        });
        (found.trace, found.stack_sources) = (observed.trace, sources);
        if !observed.variables.is_empty() {
            self.add_other_environments(site, &identities, &mut found);
        }
        for unit in &mut found.units {
            unit.variants.sort();
            unit.variants.dedup();
            unit.doubts.dedup();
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
        let mut dependencies = Vec::new();
        let (answer, _) = self.answer(member, Choices::default(), observed, |run, scope| {
            included.extend(run.included_files(scope));
            dependencies = self.dependencies(run, scope);
        });
        let source_folder =
            if member.identity.is_empty() { member.folder.into() } else { member.around.files.origin(member.folder) };
        let mut unit = Unit::new(
            relative_name(self.root, member.folder),
            declared_in.into(),
            source_folder.into(),
            answer.location,
        );
        if let Location::Unresolved(_, pattern) = &unit.location {
            (unit.doubts, unit.blind) = doubts(pattern.as_ref(), member);
        }
        unit.stack_values =
            (!member.identity.is_empty()).then(|| member.values.map(describe_values).unwrap_or_default());
        unit.namespaces =
            unit.address().and_then(|address| namespace(address, &answer.relative_paths)).into_iter().collect();
        Unit {
            relative_paths: answer.relative_paths,
            backend: answer.backend,
            variables: answer.variables,
            is_whole_stack: member.is_whole_stack,
            dependencies,
            ..unit
        }
    }

    /// Evaluates the address. What `afterwards` evaluates is no part of it, so it is not observed.
    fn answer(
        &self,
        member: &Member<'_>,
        choices: Choices,
        observed: &mut Observed,
        afterwards: impl FnOnce(&Run<'_>, &Scope),
    ) -> (Answer, Choices) {
        let unresolved = |gap: &Gap| (Location::Unresolved(gap.problem().clone(), None), Backend::default());
        let (file, document) = match &member.file {
            Ok(file) => file,
            Err(gap) => {
                let (location, backend) = unresolved(gap);
                return (Answer { location, backend, relative_paths: Vec::new(), variables: Vec::new() }, choices);
            }
        };
        let (run, scope) = Run::start(member.around, file, document, choices);
        let (mut location, backend) = match run.backend(&scope) {
            Ok(Some(declared)) => declared.locate(),
            Ok(None) => (Location::NoBackend, Backend::default()),
            Err(gap) => unresolved(&gap),
        };
        let own = run.observed.take();
        afterwards(&run, &scope);
        if let Location::Known(address) = &mut location
            && address.bucket.scheme == Scheme::File
        {
            address.object = relative_name(self.root, &member.folder.join(&address.object).clean());
        }

        observed.trace.extend(own.trace);
        observed.variables.extend(own.variables.iter().cloned());
        (
            Answer {
                location,
                backend,
                relative_paths: own.relative_paths,
                variables: own.variables.into_iter().collect(),
            },
            run.choices.take(),
        )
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
            let listed = run.argument(scope, &block.body, "paths").into_iter().flatten();
            listed.for_each(|list| paths.extend(list.elements().flat_map(Value::to_text)));
        });
        let name = |path: &str| {
            let path = unit.folder.join(path).clean();
            let is_file = path.extension().is_some_and(|extension| extension == "hcl" || extension == "json");
            relative_name(self.root, if is_file { folder_of(&path) } else { &path })
        };
        let mut names: Vec<String> = paths.iter().map(|path| name(path)).collect();
        names.sort();
        names.dedup();
        names
    }

    fn add_other_environments(&self, site: &Site, identities: &FxHashMap<String, usize>, found: &mut SiteUnits) {
        let named = self.worlds.named.iter().map(|(name, variables)| (Some(name), variables));
        for (name, variables) in [(None, &self.worlds.current)].into_iter().chain(named) {
            for open in [false, true].into_iter().filter(|open| *open || name.is_some()) {
                let (observed, _) = self.expand(site, variables, open, &mut |member, observed| {
                    // A member that exists only with other values is credited to the nearest one that exists now.
                    let related = || {
                        identities.iter().filter(|(other, _)| {
                            other.starts_with(member.identity) || member.identity.starts_with(*other)
                        })
                    };
                    let index = identities.get(member.identity).or_else(|| related().map(|(_, index)| index).min());
                    let Some(unit) = found.units.get_mut(index.copied().unwrap_or(0)) else { return };
                    match name {
                        Some(name) if !open => self.add_environment(name, &member, observed, unit),
                        _ => self.add_variants(&member, observed, unit),
                    }
                });
                found.trace.extend(observed.trace);
            }
        }
    }

    fn add_environment(&self, name: &str, member: &Member<'_>, observed: &mut Observed, unit: &mut Unit) {
        let (answer, _) = self.answer(member, Choices::default(), observed, |_, _| {});
        match answer.location {
            Location::Known(address) => {
                unit.namespaces.extend(namespace(&address, &answer.relative_paths));
                unit.environments.insert(name.into(), address);
            }
            Location::Unresolved(_, pattern) => unit.doubts.extend(doubts(pattern.as_ref(), member).0),
            _ => {}
        }
    }

    fn add_variants(&self, member: &Member<'_>, observed: &mut Observed, unit: &mut Unit) {
        let (mut locations, mut next) = (Vec::new(), Some(Choices::first()));
        while let Some(choices) = next.take() {
            let giving_up = locations.len() == MOST_FORKS;
            let (answer, made) =
                self.answer(member, if giving_up { Choices::default() } else { choices }, observed, |_, _| {});
            locations.push(answer.location);
            next = made.next().filter(|_| !giving_up);
        }
        let mut patterns = Vec::new();
        for location in locations {
            match location {
                Location::Known(address) => patterns.push(Pattern::new(address)),
                Location::Unresolved(problem, pattern) if problem.kind == Kind::Unknown => {
                    patterns.extend(doubts(pattern.as_ref(), member).0);
                }
                // With those values Terragrunt fails, so no state was ever written.
                _ => {}
            }
        }
        // The current value may itself hold a slash, and then so may the others.
        if unit.address().is_some_and(|own| !patterns.iter().any(|pattern| pattern.fits(&own.home())))
            && unit.environments.is_empty()
        {
            patterns = patterns.iter().flat_map(|pattern| doubts(Some(&pattern.widened()), member).0).collect();
        }
        patterns.retain(|pattern| !unit.addresses().any(|own| own == pattern.address()));
        match &unit.location {
            Location::Unresolved(problem, _) if problem.kind == Kind::Unknown => unit.doubts.extend(patterns),
            _ => unit.variants.extend(patterns),
        }
    }
}

/// What an unresolved unit might own, and whether that rests on its folder's name alone.
fn doubts(pattern: Option<&Pattern>, member: &Member<'_>) -> (Vec<Pattern>, bool) {
    let name =
        Value::from(&*member.folder.file_name().unwrap_or_default().to_string_lossy()).to_text().unwrap_or_default();
    let mut patterns = match pattern {
        Some(pattern) if !pattern.is_blind() => return (vec![pattern.clone()], false),
        Some(pattern) => vec![Pattern::in_bucket(pattern.address().bucket.clone(), &name)],
        None => vec![Pattern::below(&name)],
    };
    if member.is_whole_stack {
        // Its units' addresses may start at the stack's own folder.
        let any = patterns[0].address().bucket.clone();
        patterns.push(Pattern::new(any.object(format!(
            "{}/{GENERATED_FOLDER}/{}/default.tfstate",
            hcl::ANY_SEGMENT,
            hcl::ANY_TEXT
        ))));
        patterns.truncate(if member.around.files.is_file(&member.folder.join("root.hcl")) { 2 } else { 1 });
    }
    (patterns, true)
}

pub(super) fn namespace(address: &Address, relative_paths: &[String]) -> Option<Address> {
    let folder = address.folder();
    let start = |relative: &String| {
        let relative = Value::from(relative.as_str()).to_text().ok()?;
        let whole_segments = format!("/{folder}").rfind(&format!("/{relative}/"));
        whole_segments.or_else(|| folder.rfind(&*relative))
    };
    let start =
        relative_paths.iter().filter(|relative| *relative != "." && !has_holes(relative)).filter_map(start).min()?;
    Some(address.bucket.object(&folder[..start]))
}

fn describe_values(values: &Value) -> String {
    let line = |(name, value): (&std::rc::Rc<str>, &Value)| {
        format!("{name} = {}\n", hcl::encode_json(value).unwrap_or_default())
    };
    values.fields().into_iter().flatten().map(line).collect()
}
