//! Holds the source's imports to the layout that docs/architecture.md describes.

use crate::support::project_file;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Each folder with the folders that it may import.
const LAYERS: [(&str, &str); 17] = [
    ("base", ""),
    ("hcl", "base"),
    ("git", "base"),
    ("files", "base git"),
    ("tfstate", "base"),
    ("backend", "base hcl"),
    ("config", "base hcl git files tfstate backend"),
    ("terragrunt", "base hcl git files tfstate backend config"),
    (
        "history",
        "base hcl git files tfstate backend config terragrunt",
    ),
    (
        "engine",
        "base hcl git files tfstate backend config terragrunt",
    ),
    ("store", "base backend tfstate"),
    (
        "scan",
        "base hcl git files tfstate backend config terragrunt history store",
    ),
    (
        "select",
        "base hcl git files tfstate backend config terragrunt history store scan",
    ),
    (
        "declare",
        "base hcl git files tfstate backend config terragrunt history store scan select",
    ),
    (
        "plan",
        "base hcl git files tfstate backend config terragrunt history store scan select",
    ),
    (
        "apply",
        "base git tfstate backend config terragrunt history engine store scan select plan",
    ),
    (
        "report",
        "base git tfstate backend terragrunt history store scan select plan apply",
    ),
];

/// A module's path, such as `scan::gather::run`.
type Module = String;

/// Returns the text of each source file, without its tests and comments.
fn sources() -> BTreeMap<Module, String> {
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(project_file("src")) {
        let entry = entry.unwrap();
        let path = entry.relative_path().to_string_lossy().replace('\\', "/");
        let Some(name) = path.strip_suffix(".rs") else {
            continue;
        };
        if name.contains("tests") || name.ends_with("testing") {
            continue;
        }
        let text = fs::read_to_string(entry.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let module = name.trim_end_matches("/mod").replace('/', "::");
        let code = lines.collect::<Vec<_>>().join("\n");
        // A visibility names a module without importing it.
        sources.insert(module, code.replace("pub(in crate::", "pub(in "));
    }
    sources
}

/// Returns, for each file, the files that its `crate::`, `super::` and `pub use` paths lead to.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let path =
        Regex::new(r"(?:\bcrate::|((?:super::)+)|(pub use ))([\w:]*)(?:\{([^}]*)\})?").unwrap();
    let mut imports = BTreeMap::new();
    for (module, text) in &sources {
        let mut imported = BTreeSet::new();
        for found in path.captures_iter(text) {
            let mut start: Vec<&str> = module.split("::").collect();
            match (found.get(1), found.get(2)) {
                (Some(supers), _) => start.truncate(start.len() - supers.len() / "super::".len()),
                (None, Some(_)) if !found[3].starts_with("crate") => {}
                _ => start.clear(),
            }
            let stem = found[3].trim_start_matches("crate::");
            for item in found.get(4).map_or("", |list| list.as_str()).split(',') {
                let rest = format!("{stem}{}", item.trim());
                let mut parts: Vec<&str> = start.iter().copied().chain(rest.split("::")).collect();
                let is_trailing_comma = rest.ends_with("::") || rest.is_empty();
                while !parts.is_empty() && !sources.contains_key(&parts.join("::")) {
                    parts.pop();
                }
                if !parts.is_empty() && !is_trailing_comma {
                    imported.insert(parts.join("::"));
                }
            }
        }
        imported.remove(module);
        imports.insert(module.clone(), imported);
    }
    imports
}

fn folder(module: &str) -> &str {
    module.split("::").next().unwrap()
}

#[test]
fn each_folder_imports_only_the_layers_below_it() {
    let layers = BTreeMap::from(LAYERS);
    for (module, imported) in imports() {
        if matches!(folder(&module), "main" | "cli") {
            continue;
        }
        let allowed: Vec<&str> = layers[folder(&module)].split(' ').collect();
        for other in &imported {
            let is_allowed = folder(other) == folder(&module) || allowed.contains(&folder(other));
            assert!(is_allowed, "{module} imports {other}");
        }
    }
}

#[test]
fn a_format_sees_only_the_report_model() {
    for (module, imported) in imports() {
        if folder(&module) == "report" && !module.starts_with("report::model") {
            for other in &imported {
                assert!(
                    matches!(folder(other), "report" | "base"),
                    "{module} imports {other}"
                );
            }
        }
    }
}

#[test]
fn only_the_parser_has_files_that_import_each_other() {
    let imports = imports();
    let mut graph = DiGraph::<&str, ()>::new();
    let nodes: BTreeMap<&Module, _> = imports
        .keys()
        .map(|name| (name, graph.add_node(name)))
        .collect();
    for (module, imported) in &imports {
        for other in imported {
            graph.add_edge(nodes[module], nodes[other], ());
        }
    }
    let mut circles: Vec<Vec<&str>> = kosaraju_scc(&graph)
        .into_iter()
        .filter(|group| group.len() > 1)
        .map(|group| group.into_iter().map(|node| graph[node]).collect())
        .collect();
    for circle in &mut circles {
        circle.sort_unstable();
    }
    assert_eq!(circles, [["hcl::parse::lower", "hcl::parse::template"]]);
}
