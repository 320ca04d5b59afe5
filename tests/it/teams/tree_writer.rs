//! Turns the model into text: a tree's files, and a state's JSON.

use super::catalog::{Module, NETWORK, Size};
use super::cloud::State;
use super::model::{Environment, Resource, Source, Tree, Unit};
use crate::support::{INCLUDE, root_config};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The text of each file by its path.
pub type Files = BTreeMap<String, String>;

const LOCALS: &str = r#"locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
"#;

/// Returns every file of a tree. A module or shared file is there while some unit uses it.
pub fn files_of(tree: &Tree) -> Files {
    let mut files = Files::new();
    add_shared_files(&mut files, tree);
    files.insert(
        ".gitignore".into(),
        ".terragrunt-cache\n.terragrunt-stack\n".into(),
    );
    for environment in Environment::ALL {
        let text = format!(
            "locals {{\n  project = \"acme-{environment}\"\n  region = \"europe-west1\"\n}}\n"
        );
        files.insert(format!("{environment}/env.hcl"), text);
    }
    for unit in &tree.units {
        add_unit(&mut files, tree, unit);
    }
    files
}

/// Both files also change whenever the number of units does, in parts that no address reads.
fn add_shared_files(files: &mut Files, tree: &Tree) {
    let units = tree.units.len();
    let common = format!("space: {}\nunits: {units}\n", tree.prefix);
    files.insert("common.yaml".into(), common);

    let space = r#"yamldecode(file(find_in_parent_folders("common.yaml"))).space"#;
    let backend = root_config(&format!("${{{space}}}/${{path_relative_to_include()}}"));
    let provider = format!(
        r#"generate "provider" {{
  path      = "provider.tf"
  if_exists = "overwrite"
  contents  = "provider \"google\" {{ request_timeout = \"{units}m\" }}"
}}
"#
    );
    files.insert("root.hcl".into(), backend + &provider);
}

fn add_unit(files: &mut Files, tree: &Tree, unit: &Unit) {
    let module = unit.module;
    let header = match unit.source {
        Source::Remote => remote_source(module, unit.version),
        Source::Local => {
            let folder = format!("{}/{}", tree.modules_folder, module.name);
            files.insert(format!("{folder}/main.tf"), module_code(module));
            terraform_block(&format!("${{get_repo_root()}}/{folder}"))
        }
        Source::SharedFile => {
            let file = format!("_common/{}.hcl", module.name);
            files.insert(file.clone(), remote_source(module, 0));
            format!("include \"common\" {{\n  path = \"${{get_repo_root()}}/{file}\"\n}}\n\n")
        }
        Source::Inline => {
            files.insert(format!("{}/main.tf", unit.path()), inline_code(unit));
            String::new()
        }
        Source::Stack => return add_to_stack(files, unit),
    };
    let inputs = match unit.source {
        Source::Inline => Vec::new(),
        _ => own_inputs(unit),
    };
    let network = format!("{}network", "../".repeat(unit.folder.split('/').count()));
    let text = unit_config(
        module,
        &header,
        &network,
        &inputs,
        &format!("\"{}\"", unit.label),
    );
    files.insert(format!("{}/terragrunt.hcl", unit.path()), text);
}

fn add_to_stack(files: &mut Files, unit: &Unit) {
    let module = unit.module;
    let template = format!("catalog/{}", module.name);
    let from_values = |(name, _): (&'static str, String)| (name, format!("values.{name}"));
    let inputs: Vec<_> = own_inputs(unit).into_iter().map(from_values).collect();
    let header = remote_source(module, 0);
    let network = r#"${dirname(find_in_parent_folders("env.hcl"))}/network"#;
    let text = unit_config(module, &header, network, &inputs, "values.component");
    files.insert(format!("{template}/terragrunt.hcl"), text);

    let block = format!(
        r#"unit "{name}" {{
  source = "${{get_repo_root()}}/{template}"
  path = "{folder}"
  values = {{
{values}    component = "{label}"
  }}
}}

"#,
        name = unit.folder.replace(['/', ' '], "_"),
        folder = unit.folder,
        values = attributes("    ", &own_inputs(unit)),
        label = unit.label,
    );
    let stack = format!("{}/terragrunt.stack.hcl", unit.environment);
    files.entry(stack).or_default().push_str(&block);
}

/// `network` is the path of the dependency, and `label` is an HCL expression.
fn unit_config(
    module: &Module,
    header: &str,
    network: &str,
    inputs: &[(&str, String)],
    label: &str,
) -> String {
    let mut text = format!("{INCLUDE}\n{header}{LOCALS}\n");
    let needs_network = module.size == Size::One && *module != NETWORK;
    if needs_network {
        text += &format!("dependency \"network\" {{\n  config_path = \"{network}\"\n}}\n\n");
    }
    text += "inputs = {\n  project = local.env.project\n  region = local.env.region\n";
    if needs_network {
        text += "  network = dependency.network.outputs.id\n";
    }
    text += &attributes("  ", inputs);
    text += "  labels = {\n    managed_by = \"terragrunt\"\n";
    text + &format!("    component = {label}\n  }}\n}}\n")
}

/// Returns the names of a unit's resources and then its settings, as HCL values.
fn own_inputs(unit: &Unit) -> Vec<(&'static str, String)> {
    let names: Vec<&str> = unit.resources.iter().map(|each| &*each.name).collect();
    let naming = match unit.module.size {
        Size::One => ("name", format!("{:?}", names[0])),
        Size::Many => ("names", format!("{names:?}")),
    };
    [vec![naming], settings(unit)].concat()
}

fn settings(unit: &Unit) -> Vec<(&'static str, String)> {
    let names = unit.module.settings.iter().map(|(name, _)| *name);
    names
        .zip(unit.settings.iter().map(ToString::to_string))
        .collect()
}

fn attributes(indent: &str, pairs: &[(&str, String)]) -> String {
    let line = |(name, value): &(&str, String)| format!("{indent}{name} = {value}\n");
    pairs.iter().map(line).collect()
}

fn terraform_block(source: &str) -> String {
    format!("terraform {{\n  source = \"{source}\"\n}}\n\n")
}

fn remote_source(module: &Module, version: usize) -> String {
    let repository = "git::https://example.invalid/acme/modules.git";
    terraform_block(&format!("{repository}//{}?ref=v1.{version}.0", module.name))
}

fn module_code(module: &Module) -> String {
    let (input, mut body) = match module.size {
        Size::One => ("name", "  name = var.name\n".to_string()),
        Size::Many => (
            "names",
            "  for_each = toset(var.names)\n  name = each.key\n".to_string(),
        ),
    };
    let mut text = format!("variable \"{input}\" {{}}\n");
    let settings = module.settings.iter().map(|(name, _)| *name);
    for name in settings.chain(["project", "labels"]) {
        text += &format!("variable \"{name}\" {{}}\n");
        body += &format!("  {name} = var.{name}\n");
    }
    text + &format!(
        "\nresource \"{}\" \"this\" {{\n{body}}}\n",
        module.resource_type
    )
}

fn inline_code(unit: &Unit) -> String {
    let mut text = String::from("variable \"project\" {}\nvariable \"labels\" {}\n");
    for resource in &unit.resources {
        text += &format!(
            "\nresource \"{}\" \"{}\" {{\n",
            resource.kind,
            block_name(resource)
        );
        text += &format!("  name = \"{}\"\n", resource.name);
        text += "  project = var.project\n  labels = var.labels\n";
        text += &attributes("  ", &settings(unit));
        text += "}\n";
    }
    text
}

fn block_name(resource: &Resource) -> String {
    resource.name.replace('-', "_")
}

/// Returns a state as the engines write it. Each instance's name ends in a suffix of its own, as
/// with `name_prefix`, since the cloud would otherwise refuse to make a resource twice.
pub fn state_json(state: &State) -> String {
    let writer = &state.writer;
    let mut blocks = BTreeMap::<(&str, String), Vec<Value>>::new();
    for (resource, instance) in &state.tracked {
        let project = format!("acme-{}", resource.environment);
        let name = format!("{}-{:04x}", resource.name, instance.0);
        let id = format!("projects/{project}/{}s/{name}", resource.kind);
        let mut entry = json!({"attributes": {"id": id, "name": name, "project": project}});
        let mut block = "this".to_string();
        // What the writer does not declare is set aside under a name of its own.
        if writer.source == Source::Inline || !writer.resources.contains(resource) {
            block = block_name(resource);
        } else if writer.module.size == Size::Many {
            entry["index_key"] = json!(resource.name);
        }
        blocks
            .entry((resource.kind, block))
            .or_default()
            .push(entry);
    }
    let block_json = |((kind, name), instances): ((&str, String), Vec<Value>)| {
        json!({
            "mode": "managed",
            "type": kind,
            "name": name,
            "provider": r#"provider["registry.opentofu.org/hashicorp/google"]"#,
            "instances": instances,
        })
    };
    let state = json!({
        "version": 4,
        "serial": state.serial,
        "lineage": uuid::Uuid::from_u128(state.lineage as u128).to_string(),
        "outputs": {},
        "resources": blocks.into_iter().map(block_json).collect::<Vec<_>>(),
    });
    state.to_string()
}
