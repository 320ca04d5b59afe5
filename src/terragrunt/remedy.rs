//! Tells people why units are unresolved: one message for each cause, with the shortest way out.

use super::Unit;
use crate::base::Notice;
use crate::base::paths::relative_name;
use crate::base::text::{count, some_of};
use crate::hcl::{Cause, Problem};
use std::collections::BTreeMap;
use std::path::Path;

pub fn explain_unresolved<'a>(root: &Path, units: impl Iterator<Item = &'a Unit>) -> Vec<Notice> {
    let mut causes = BTreeMap::<&str, (&Problem, Vec<&str>)>::new();
    for (unit, problem) in units
        .filter(|unit| !unit.might_own.is_empty())
        .filter_map(|unit| Some((unit, unit.problem()?)))
    {
        causes
            .entry(&problem.reason)
            .or_insert((problem, Vec::new()))
            .1
            .push(&unit.path);
    }
    let explain = |(problem, paths): (&Problem, Vec<&str>)| {
        let subject = match paths[..] {
            [_] => format!("{} is unresolved", some_of(&paths, 1)),
            _ => format!(
                "{} are unresolved ({})",
                count(paths.len(), "unit"),
                some_of(&paths, 3)
            ),
        };
        let failure = Notice::warning(format!("{subject}: {}", problem.reason))
            .with_hint(remedy(problem, &paths));
        match &problem.place {
            Some(place) => failure.at(
                &relative_name(root, &place.source.path),
                &place.source.text,
                place.span.clone(),
            ),
            None => failure,
        }
    };
    causes.into_values().map(explain).collect()
}

fn remedy(problem: &Problem, paths: &[&str]) -> String {
    let first = Path::new(paths[0]);
    let common = first
        .ancestors()
        .find(|folder| paths.iter().all(|path| Path::new(path).starts_with(folder)));
    let glob = common
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(first)
        .to_string_lossy()
        + "/**";
    let ignore =
        format!("If it is never deployed, add ignore_units = [{glob:?}] to .tgorphan.hcl.");
    match &problem.cause {
        Cause::UnsetVariable(name) => {
            format!("Set {name}, or give its values in environment blocks in .tgorphan.hcl.")
        }
        Cause::NotFetched => "Run `terragrunt stack generate` first.".into(),
        Cause::Impure => {
            "Pass --render-unresolved to ask Terragrunt. That runs the tree's own commands.".into()
        }
        Cause::Limit => {
            "Simplify the expression, or pass --render-unresolved to ask Terragrunt.".into()
        }
        Cause::Syntax => format!("Correct the file. {ignore}"),
        Cause::MissingFile(_) => format!("Add the file; git may be ignoring it. {ignore}"),
        Cause::Other => format!("Pass --render-unresolved to ask Terragrunt. {ignore}"),
    }
}
