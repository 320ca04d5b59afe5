//! Copies a provider block into a stub, and then whatever the copied text refers to.

use super::original::{Located, Original};
use super::references::{self, Reference};
use super::stubs::{ModulePath, Stubs};
use crate::hcl::syntax::{Block, Document, Expr};
use crate::hcl::{Span, quote};
use crate::terragrunt::ModuleTree;
use crate::tfstate::ProviderRef;
use std::collections::BTreeMap;

/// The names that the engine defines in any module, so that there is nothing to lift for them.
const BUILT_IN_NAMES: [&str; 4] = ["path", "terraform", "each", "count"];
/// The local name of the provider that is built into the engines, as for `terraform_remote_state`.
const BUILT_IN_PROVIDER: &str = "terraform";
/// Text with any of these may read a file, which is only where Terragrunt has prepared the module.
const SIGNS_OF_READING_A_FILE: [&str; 3] = ["file(", "filebase64(", "path."];

/// Why something cannot be lifted, as the end of a sentence about it: "is written in JSON".
type Obstacle = String;

/// Which `provider` block to lift.
pub struct ProviderBlock<'a> {
    /// Its label.
    pub local_name: &'a str,
    /// Its `alias`.
    pub alias: Option<&'a str>,
    /// The keys of its `for_each` that the state uses, if it has one.
    pub for_each_keys: Vec<&'a str>,
}

/// One attribute or nested block of a provider block, which is lifted or lost as a whole.
struct Setting<'a> {
    /// The attribute's name, or the nested block's kind.
    name: &'a str,
    /// A later setting with the same key replaces this one.
    key: String,
    /// What goes before the text at `span` to make a whole line.
    prefix: String,
    span: &'a Span,
    references: Vec<Reference>,
}

/// Lifts from one unit's module into one generated root.
pub struct Lifter<'a> {
    original: Original<'a>,
    /// The root variables whose values we do not know, each with the reason.
    unknown_inputs: &'a BTreeMap<String, String>,
    /// All that has been lifted so far.
    pub stubs: Stubs,
    /// Whether an input or a file was met that only Terragrunt can supply.
    pub wants_terragrunt: bool,
}

impl<'a> Lifter<'a> {
    /// Starts with an empty generated root.
    pub fn new(root: &'a ModuleTree, unknown_inputs: &'a BTreeMap<String, String>) -> Self {
        Self {
            original: Original { root },
            unknown_inputs,
            stubs: Stubs::with_empty_root(),
            wants_terragrunt: false,
        }
    }

    /// Adds a provider to its module's `required_providers`, and returns its local name there.
    ///
    /// The source is the state's, since the engine insists on that very provider. The local name
    /// and the version are the module's, if it declares them.
    pub fn require(&mut self, provider: &ProviderRef) -> String {
        let declarations = self.original.requirements(&provider.modules);
        let declared = declarations.iter().find(|entry| entry.is_for(provider));

        let source = quote(&provider.source);
        let requirement = match declared.and_then(|entry| entry.version.as_deref()) {
            Some(version) => format!("{{ source = {source}, version = {} }}", quote(version)),
            None => format!("{{ source = {source} }}"),
        };
        let mut local_name = match declared {
            Some(entry) => entry.local_name.clone(),
            None => provider.type_name().to_string(),
        };

        // Two providers of one type, from different sources, cannot share a local name.
        let requirements = &mut self.stubs.at(&provider.modules).requirements;
        while let Some(other) = requirements.get(&local_name)
            && *other != requirement
        {
            local_name += "-other";
        }
        requirements.insert(local_name.clone(), requirement);
        local_name
    }

    /// Lifts a provider block with each setting that can be lifted, and says why the others cannot.
    ///
    /// It does nothing, and reports no loss, if that block has been lifted already.
    pub fn lift_provider(&mut self, path: &ModulePath, wanted: &ProviderBlock<'_>) -> Vec<String> {
        let local_name = wanted.local_name;
        let block_name = format!("provider.{local_name}.{}", wanted.alias.unwrap_or_default());
        if !self.stubs.reserve(path, &block_name) {
            return Vec::new();
        }

        let mut lines = BTreeMap::new();
        let mut losses = Vec::new();
        // An override file's block comes last, so its attributes replace the earlier ones.
        for block in self
            .original
            .provider_blocks(path, local_name, wanted.alias)
        {
            for setting in settings_of(block.syntax) {
                match self.lift_setting(path, block.document, &setting) {
                    Ok(line) => {
                        lines.insert(setting.key, line);
                    }
                    Err(obstacle) => losses.push(format!(
                        "`{}` of the provider {local_name} {obstacle}",
                        setting.name
                    )),
                }
            }
        }

        if let Some(alias) = wanted.alias {
            lines.insert("alias".into(), format!("alias = {}", quote(alias)));
        }
        // The engine needs each instance that the state names, even if `for_each` was not lifted.
        if !wanted.for_each_keys.is_empty() && !lines.contains_key("for_each") {
            let keys: Vec<String> = wanted.for_each_keys.iter().map(|key| quote(key)).collect();
            let line = format!("for_each = toset([{}])", keys.join(", "));
            lines.insert("for_each".into(), line);
        }

        let body: String = lines.into_values().map(|line| line + "\n").collect();
        let text = format!("provider \"{local_name}\" {{\n{body}}}");
        self.stubs.at(path).blocks.insert(block_name, text);
        losses
    }

    /// Lifts the root module's `encryption` block, if it has one that can be lifted.
    ///
    /// Without it the engine cannot read the state and fails, so there is no loss to report.
    pub fn lift_encryption(&mut self) {
        let Some((document, block)) = self.original.root.encryption_blocks().next() else {
            return;
        };
        // Its other references are to the key providers and the methods within it.
        let mut references = references::in_block(block);
        references.retain(|reference| matches!(&*reference[0], "var" | "local"));
        let setting = Setting {
            name: &block.kind,
            key: block.kind.clone(),
            prefix: String::new(),
            span: &block.span,
            references,
        };
        let Ok(text) = self.lift_setting(&[], document, &setting) else {
            return;
        };
        let text = format!("terraform {{\n{text}\n}}");
        self.stubs.at(&[]).blocks.insert(setting.key, text);
    }

    /// Returns a setting's text. If it cannot be lifted, nothing that it refers to is left behind.
    fn lift_setting(
        &mut self,
        path: &ModulePath,
        document: &'a Document,
        setting: &Setting<'_>,
    ) -> Result<String, Obstacle> {
        let stubs_before = self.stubs.clone();
        match self.lift_text(path, document, setting.span, &setting.references) {
            Ok(text) => Ok(format!("{}{text}", setting.prefix)),
            Err(obstacle) => {
                self.stubs = stubs_before;
                Err(obstacle)
            }
        }
    }

    /// Returns some source text, once all that it refers to has been lifted.
    fn lift_text(
        &mut self,
        path: &ModulePath,
        document: &'a Document,
        span: &Span,
        references: &[Reference],
    ) -> Result<&'a str, Obstacle> {
        let text = self.copy_text(document, span)?;
        for reference in references {
            self.lift_reference(path, reference)?;
        }
        Ok(text)
    }

    fn lift_expression(
        &mut self,
        path: &ModulePath,
        document: &'a Document,
        expression: &Expr,
    ) -> Result<&'a str, Obstacle> {
        let references = references::in_expression(expression);
        self.lift_text(path, document, &expression.span, &references)
    }

    /// Returns some source text without following its references.
    fn copy_text(&mut self, document: &'a Document, span: &Span) -> Result<&'a str, Obstacle> {
        // A stub is in HCL's native syntax, into which a piece of a `.tf.json` does not fit.
        if document.source.path.extension() == Some("json".as_ref()) {
            return Err("is written in JSON".into());
        }
        let text = document.source.slice(span);
        if SIGNS_OF_READING_A_FILE
            .iter()
            .any(|sign| text.contains(sign))
        {
            self.wants_terragrunt = true;
        }
        Ok(text)
    }

    /// Lifts the variable, local or data source that a reference names, unless that is done.
    ///
    /// An ephemeral resource manages nothing either, and is lifted just as a data source is.
    fn lift_reference(&mut self, path: &ModulePath, reference: &Reference) -> Result<(), Obstacle> {
        let names: Vec<&str> = reference.iter().map(String::as_str).collect();
        if BUILT_IN_NAMES.contains(&names[0]) {
            return Ok(());
        }
        let block_name = referenced_block(&names);
        if !self.stubs.reserve(path, &block_name) {
            return Ok(());
        }

        let original = self.original;
        let not_found = || format!("needs {block_name}, which was not found");
        let text = match names[..] {
            ["var", name, ..] => {
                let block = original.variable(path, name).ok_or_else(not_found)?;
                self.lift_variable(path, &block)?
            }
            ["local", name, ..] => {
                let local = original.local(path, name).ok_or_else(not_found)?;
                let value = self.lift_expression(path, local.document, local.syntax)?;
                format!("locals {{\n{name} = {value}\n}}")
            }
            [mode @ ("data" | "ephemeral"), kind, name, ..] => {
                let block = original.data_source(path, mode, kind, name);
                self.lift_data_source(path, &block.ok_or_else(not_found)?)?
            }
            // This is a resource, or the output of a module that may hold some.
            _ => {
                return Err(format!(
                    "needs {block_name}, which a root with no resources does not have"
                ));
            }
        };
        self.stubs.at(path).blocks.insert(block_name, text);
        Ok(())
    }

    /// Returns a variable's declaration, once its value is sure to reach it.
    fn lift_variable(
        &mut self,
        path: &ModulePath,
        block: &Located<'a, Block>,
    ) -> Result<String, Obstacle> {
        let name = block.syntax.label();
        self.supply_variable(path, name)?;

        // Nested blocks are left out: a `validation` may refer to anything, and has done its work.
        let mut text = format!("variable \"{name}\" {{\n");
        for attribute in &block.syntax.body.attributes {
            if attribute.name != "description" {
                // The names in a `type`, such as `string`, are no references.
                let value = self.copy_text(block.document, &attribute.value.span)?;
                text += &format!("{} = {value}\n", attribute.name);
            }
        }
        Ok(text + "}")
    }

    /// Lifts what a module's caller passes for a variable. The root's come from the unit's inputs.
    fn supply_variable(&mut self, path: &ModulePath, name: &str) -> Result<(), Obstacle> {
        let [caller @ .., call] = path else {
            if let Some(reason) = self.unknown_inputs.get(name) {
                self.wants_terragrunt = true;
                return Err(format!("needs the input `{name}`, and {reason}"));
            }
            return Ok(());
        };
        if let Some(argument) = self.original.argument(caller, call, name) {
            let value = self.lift_expression(caller, argument.document, argument.syntax)?;
            let arguments = &mut self.stubs.at(path).arguments;
            arguments.insert(name.into(), value.into());
        }
        Ok(())
    }

    /// Returns a data source's block, once its provider and all that it refers to are lifted.
    ///
    /// `depends_on` and `lifecycle` are left out. They may name resources, and change no value.
    fn lift_data_source(
        &mut self,
        path: &ModulePath,
        block: &Located<'a, Block>,
    ) -> Result<String, Obstacle> {
        let Located { document, syntax } = *block;
        self.lift_provider_of_data_source(path, syntax)?;

        let mut text = format!("{} \"{}\" {{\n", syntax.kind, syntax.labels.join("\" \""));
        for attribute in &syntax.body.attributes {
            let value = match attribute.name.as_str() {
                "depends_on" => continue,
                "provider" => self.copy_text(document, &attribute.value.span)?,
                _ => self.lift_expression(path, document, &attribute.value)?,
            };
            text += &format!("{} = {value}\n", attribute.name);
        }
        for inner in &syntax.body.blocks {
            if inner.kind != "lifecycle" {
                let references = references::in_block(inner);
                text += self.lift_text(path, document, &inner.span, &references)?;
                text += "\n";
            }
        }
        Ok(text + "}")
    }

    /// Lifts the provider that a data source reads from. Any loss there is an obstacle, because
    /// the data source might then give a wrong value.
    fn lift_provider_of_data_source(
        &mut self,
        path: &ModulePath,
        data_source: &Block,
    ) -> Result<(), Obstacle> {
        let named = references::named_by(data_source, "provider").unwrap_or_default();
        let local_name = match named.first() {
            Some(local_name) => local_name.as_str(),
            // The engines then take the first word of the type, as `google` in `google_project`.
            None => data_source.label().split('_').next().unwrap_or_default(),
        };
        if local_name == BUILT_IN_PROVIDER {
            return Ok(());
        }
        self.copy_requirement(path, local_name);

        let provider = ProviderBlock {
            local_name,
            alias: named.get(1).map(String::as_str),
            for_each_keys: Vec::new(),
        };
        let module = self.original.module_configuring(path, local_name);
        match self.lift_provider(module, &provider).last() {
            Some(loss) => Err(format!("needs a data source, and {loss}")),
            None => Ok(()),
        }
    }

    /// Gives a stub the source that its module declares for a local name, unless it has one.
    fn copy_requirement(&mut self, path: &ModulePath, local_name: &str) {
        let declarations = self.original.requirements(path);
        let declared = declarations
            .into_iter()
            .find(|entry| entry.local_name == local_name);
        if let Some(source) = declared.and_then(|entry| entry.source) {
            let requirements = &mut self.stubs.at(path).requirements;
            requirements
                .entry(local_name.into())
                .or_insert(format!("{{ source = {} }}", quote(&source)));
        }
    }
}

/// Returns the settings of a provider block, except for its `alias`.
fn settings_of(provider: &Block) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    for attribute in &provider.body.attributes {
        if attribute.name != "alias" {
            settings.push(Setting {
                name: &attribute.name,
                key: attribute.name.clone(),
                prefix: format!("{} = ", attribute.name),
                span: &attribute.value.span,
                references: references::in_expression(&attribute.value),
            });
        }
    }
    for block in &provider.body.blocks {
        settings.push(Setting {
            name: &block.kind,
            // There may be several blocks of one kind, so their places keep them apart.
            key: format!("{} {}", block.kind, block.span.start),
            prefix: String::new(),
            span: &block.span,
            references: references::in_block(block),
        });
    }
    settings
}

/// Returns the part of a reference that names a block: `var.x`, `local.x` or `data.type.name`.
fn referenced_block(names: &[&str]) -> String {
    let has_type = matches!(names[0], "data" | "ephemeral");
    let length = if has_type { 3 } else { 2 };
    names[..length.min(names.len())].join(".")
}
