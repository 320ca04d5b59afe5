//! Tells people why units are unresolved, and the shortest way out.

use super::ignore_globs::DeployedFolders;
use super::templates::Templates;
use super::tree::Tree;
use super::unit::Unit;
use crate::base::Notice;
use crate::base::paths::relative_name;
use crate::base::text::{count, printable, shortened, some_of};
use crate::config::AwsVariable;
use crate::hcl::{self, Cause, Kind, Problem};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// How many units a warning names before it only counts the rest.
const MOST_NAMED_UNITS: usize = 3;
/// How many globs a hint suggests. The next run suggests more for the units that are left.
const MOST_GLOBS: usize = 10;
const MOST_VARIABLE_CHARACTERS: usize = 200;

/// Returns one warning for each reason why units in the working directory are unresolved, since one
/// mistake in a shared file can affect hundreds. A unit that makes no state uncertain is left out.
///
/// So is a template, unless its path is among `claimants`, which are the units that might own a
/// state which a scan has found.
pub fn explain_unresolved(tree: &Tree, claimants: &BTreeSet<&str>) -> Vec<Notice> {
    let templates = Templates::of(tree);
    let mut by_reason: BTreeMap<&str, SharedProblem<'_>> = BTreeMap::new();
    for unit in tree.shown_units().filter(|unit| !unit.might_own.is_empty()) {
        let Some(problem) = unit.problem() else {
            continue;
        };
        if templates.contains(unit) && !claimants.contains(unit.path.as_str()) {
            continue;
        }
        let shared = by_reason.entry(&problem.reason).or_insert(SharedProblem {
            problem,
            units: Vec::new(),
        });
        shared.units.push(unit);
    }
    if by_reason.is_empty() {
        return Vec::new();
    }
    let deployed = DeployedFolders::of(tree);
    let problems = by_reason.into_values();
    problems
        .map(|shared| shared.warning(&tree.root, &deployed))
        .collect()
}

/// The units that are unresolved for one reason.
struct SharedProblem<'a> {
    /// The problem of the first unit, whose place the warning quotes.
    problem: &'a Problem,
    /// There is at least one.
    units: Vec<&'a Unit>,
}

impl SharedProblem<'_> {
    fn warning(&self, root: &Path, deployed: &DeployedFolders<'_>) -> Notice {
        let message = format!("{}: {}", self.subject(), printable(&self.problem.reason));
        let warning = Notice::warning(message).with_hint(self.remedy(deployed));
        let Some(place) = &self.problem.place else {
            return warning;
        };
        let file = relative_name(root, &place.source.path);
        warning.at(&file, &place.source.text, place.span.clone())
    }

    fn subject(&self) -> String {
        let names = some_of(self.units.iter().map(|unit| &unit.path), MOST_NAMED_UNITS);
        match self.units.len() {
            1 => format!("{names} is unresolved"),
            number => format!("{} are unresolved ({names})", count(number, "unit")),
        }
    }

    fn remedy(&self, deployed: &DeployedFolders<'_>) -> String {
        let or_ignore = |first_choice: &str| match self.ignore_setting(deployed) {
            Some(setting) => {
                format!("{first_choice} If it is never deployed, add {setting} to .tgorphan.hcl.")
            }
            None => first_choice.into(),
        };
        // Terragrunt renders only units, and of those only the ones that it can evaluate.
        let is_stack = self.units.iter().all(|unit| unit.is_whole_stack);
        let fails_in_terragrunt = self.problem.kind != Kind::Unknown;
        match &self.problem.cause {
            Cause::UnsetVariable(name) if let Some(variable) = AwsVariable::with_name(name) => {
                let by_itself = match variable {
                    AwsVariable::AccountAlias => "Pass --render-unresolved to ask Terragrunt.",
                    _ => "A command that reads buckets asks AWS, if you are signed in.",
                };
                let key = variable.key();
                format!("{by_itself} Or set {key} in environment blocks in .tgorphan.hcl.")
            }
            Cause::UnsetVariable(name) => format!(
                "Set {}, or give its values in environment blocks in .tgorphan.hcl.",
                printable(&shortened(name, MOST_VARIABLE_CHARACTERS))
            ),
            Cause::NotFetched => "Run `terragrunt stack generate` first, or name a local checkout \
                of the source with --source-map."
                .into(),
            Cause::MissingFile(_) => or_ignore("Add the file; git may be ignoring it."),
            Cause::Syntax => or_ignore("Correct the file."),
            _ if fails_in_terragrunt => {
                or_ignore("Correct the file, which Terragrunt rejects too.")
            }
            _ if is_stack => or_ignore("Simplify the stack, or split it."),
            Cause::Impure => {
                "Pass --render-unresolved to ask Terragrunt. That runs the tree's own commands."
                    .into()
            }
            Cause::Limit => {
                "Simplify the expression, or pass --render-unresolved to ask Terragrunt.".into()
            }
            Cause::Other => or_ignore("Pass --render-unresolved to ask Terragrunt."),
        }
    }

    /// Returns an `ignore_units` that matches no other unit than these, if there can be one.
    fn ignore_setting(&self, deployed: &DeployedFolders<'_>) -> Option<String> {
        let globs = deployed.globs_for(&self.units);
        if globs.is_empty() {
            return None;
        }
        let shown = globs.iter().take(MOST_GLOBS);
        let quoted: Vec<String> = shown.map(|glob| hcl::quote(glob)).collect();
        Some(format!("ignore_units = [{}]", quoted.join(", ")))
    }
}
