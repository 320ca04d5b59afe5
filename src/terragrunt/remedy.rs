//! Tells people why units are unresolved, and the shortest way out.

use super::unit::Unit;
use crate::base::Notice;
use crate::base::paths::relative_name;
use crate::base::text::{count, some_of};
use crate::hcl::{Cause, Problem};
use std::collections::BTreeMap;
use std::path::Path;

/// How many units a warning names before it only counts the rest.
const MOST_NAMED_UNITS: usize = 3;

/// Returns one warning for each reason why some of these units are unresolved, since one mistake in
/// a shared file can affect hundreds. A unit that makes no state uncertain is left out.
pub fn explain_unresolved<'a>(root: &Path, units: impl Iterator<Item = &'a Unit>) -> Vec<Notice> {
    let mut by_reason: BTreeMap<&str, SharedProblem<'_>> = BTreeMap::new();
    for unit in units.filter(|unit| !unit.might_own.is_empty()) {
        let Some(problem) = unit.problem() else {
            continue;
        };
        let shared = by_reason.entry(&problem.reason).or_insert(SharedProblem {
            problem,
            unit_paths: Vec::new(),
        });
        shared.unit_paths.push(&unit.path);
    }
    let problems = by_reason.into_values();
    problems.map(|shared| shared.warning(root)).collect()
}

/// The units that are unresolved for one reason.
struct SharedProblem<'a> {
    /// The problem of the first unit, whose place the warning quotes.
    problem: &'a Problem,
    /// There is at least one.
    unit_paths: Vec<&'a str>,
}

impl SharedProblem<'_> {
    fn warning(&self, root: &Path) -> Notice {
        let message = format!("{}: {}", self.subject(), self.problem.reason);
        let warning = Notice::warning(message).with_hint(self.remedy());
        let Some(place) = &self.problem.place else {
            return warning;
        };
        let file = relative_name(root, &place.source.path);
        warning.at(&file, &place.source.text, place.span.clone())
    }

    fn subject(&self) -> String {
        let names = some_of(&self.unit_paths, MOST_NAMED_UNITS);
        match self.unit_paths.len() {
            1 => format!("{names} is unresolved"),
            number => format!("{} are unresolved ({names})", count(number, "unit")),
        }
    }

    fn remedy(&self) -> String {
        let glob = format!("{}/**", self.common_folder().display());
        let ignore =
            format!("If it is never deployed, add ignore_units = [{glob:?}] to .tgorphan.hcl.");
        match &self.problem.cause {
            Cause::UnsetVariable(name) => {
                format!("Set {name}, or give its values in environment blocks in .tgorphan.hcl.")
            }
            Cause::NotFetched => "Run `terragrunt stack generate` first.".into(),
            Cause::Impure => {
                "Pass --render-unresolved to ask Terragrunt. That runs the tree's own commands."
                    .into()
            }
            Cause::Limit => {
                "Simplify the expression, or pass --render-unresolved to ask Terragrunt.".into()
            }
            Cause::Syntax => format!("Correct the file. {ignore}"),
            Cause::MissingFile(_) => format!("Add the file; git may be ignoring it. {ignore}"),
            Cause::Other => format!("Pass --render-unresolved to ask Terragrunt. {ignore}"),
        }
    }

    /// Returns the lowest folder that holds all the units. If only the tree's root does, it returns
    /// the first unit's folder, because nobody should be told to ignore the whole tree.
    fn common_folder(&self) -> &Path {
        let first = Path::new(self.unit_paths[0]);
        let holds_all = |folder: &&Path| {
            let mut paths = self.unit_paths.iter();
            paths.all(|path| Path::new(path).starts_with(folder))
        };
        match first.ancestors().find(holds_all) {
            Some(folder) if !folder.as_os_str().is_empty() => folder,
            _ => first,
        }
    }
}
