//! Lifts provider blocks out of a unit's module, with all that they refer to and nothing that manages a resource.

use crate::hcl::syntax::{Block, Document, Expr};
use crate::hcl::{self, Span, quote};
use crate::terragrunt::ModuleTree;
use crate::tfstate::ProviderRef;
use std::collections::{BTreeMap, BTreeSet};

/// A module's place among the module calls.
type ModulePath = Vec<String>;
/// Why something cannot be lifted.
type Lifting = Result<(), String>;

/// The text of one generated module.
#[derive(Clone, Default)]
struct Stub {
    /// Local name to requirement.
    requirements: BTreeMap<String, String>,
    /// Blocks, each under the name that refers to it.
    items: BTreeMap<String, String>,
    /// What its caller passes to it.
    arguments: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
pub struct Lifted {
    stubs: BTreeMap<ModulePath, Stub>,
    /// The settings that had to be left out, for each provider configuration.
    pub losses: Vec<(ProviderRef, String)>,
    /// Only Terragrunt's own working folder can supply some of it.
    pub wants_terragrunt: bool,
}

struct Lifter<'a> {
    root: &'a ModuleTree,
    /// Root variables whose values are not known, and why.
    unknown_inputs: &'a BTreeMap<String, String>,
    lifted: Lifted,
}

impl Lifted {
    pub fn new(
        root: &ModuleTree,
        unknown_inputs: &BTreeMap<String, String>,
        providers: &BTreeSet<ProviderRef>,
    ) -> Self {
        let mut lifter = Lifter {
            root,
            unknown_inputs,
            lifted: Self::default(),
        };
        lifter.stub(&[]);
        let providers: Vec<&ProviderRef> = providers
            .iter()
            .filter(|provider| !provider.is_built_in())
            .collect();
        // All are required first, since a data source may need one before its own turn.
        let names: Vec<String> = providers
            .iter()
            .map(|provider| lifter.require(provider))
            .collect();
        let named: Vec<(&ProviderRef, String)> = providers.into_iter().zip(names).collect();
        for instances in named.chunk_by(|(a, _), (b, _)| {
            (&a.modules, &a.source, &a.alias) == (&b.modules, &b.source, &b.alias)
        }) {
            let (provider, name) = &instances[0];
            let keys: Vec<String> = instances
                .iter()
                .filter_map(|(instance, _)| instance.key.as_deref().map(quote))
                .collect();
            for loss in lifter.provider(&provider.modules, name, provider.alias.as_deref(), &keys) {
                lifter.lifted.losses.extend(
                    instances
                        .iter()
                        .map(|(instance, _)| ((*instance).clone(), loss.clone())),
                );
            }
        }
        lifter.lifted
    }

    /// Each module's place, and its text.
    pub fn modules(&self) -> impl Iterator<Item = (&[String], String)> {
        self.stubs.iter().map(|(path, stub)| {
            let requirements: String = stub
                .requirements
                .iter()
                .map(|(name, text)| format!("{name} = {text}\n"))
                .collect();
            let mut text = format!("terraform {{\nrequired_providers {{\n{requirements}}}\n}}\n");
            text.extend(stub.items.values().map(|item| format!("{item}\n")));
            for (child, called) in self.stubs.iter().filter(|(child, _)| {
                child
                    .split_last()
                    .is_some_and(|(_, parent)| parent == &path[..])
            }) {
                let arguments: String = called
                    .arguments
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}\n"))
                    .collect();
                text += &format!(
                    "module \"{0}\" {{\nsource = \"./module.{0}\"\n{arguments}}}\n",
                    child[path.len()]
                );
            }
            (&path[..], text)
        })
    }
}

fn is_json(document: &Document) -> bool {
    document
        .source
        .path
        .extension()
        .is_some_and(|extension| extension == "json")
}

fn constant(document: &Document, expr: Option<&Expr>) -> Option<hcl::Value> {
    hcl::evaluate_constant(&document.source, expr?).ok()
}

fn references_of(expr: &Expr) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    expr.references(&mut found);
    found
}

/// Less the names that its own `dynamic` blocks bind.
fn references_in(block: &Block) -> Vec<Vec<String>> {
    let mut found: Vec<_> = block
        .body
        .attributes
        .iter()
        .flat_map(|attribute| references_of(&attribute.value))
        .collect();
    found.extend(block.body.blocks.iter().flat_map(references_in));
    let iterator = block
        .body
        .attribute("iterator")
        .and_then(|name| references_of(name).pop());
    found.retain(|path| {
        block.kind != "dynamic"
            || path[0] != iterator.as_ref().map_or(block.label(), |name| &name[0])
    });
    found
}

impl<'a> Lifter<'a> {
    fn module(&self, path: &[String]) -> Option<&'a ModuleTree> {
        path.iter()
            .try_fold(self.root, |module, name| module.children.get(name))
    }

    fn blocks(
        &self,
        path: &[String],
        kind: &'a str,
    ) -> impl Iterator<Item = (&'a Document, &'a Block)> + use<'a> {
        self.module(path)
            .into_iter()
            .flat_map(move |module| module.blocks(kind))
    }

    fn stub(&mut self, path: &[String]) -> &mut Stub {
        for length in 0..path.len() {
            self.lifted
                .stubs
                .entry(path[..length].to_vec())
                .or_default();
        }
        self.lifted.stubs.entry(path.to_vec()).or_default()
    }

    /// A module's `required_providers`: the local name, the source and the version.
    fn requirements(&self, path: &[String]) -> Vec<(String, Option<String>, Option<String>)> {
        let lists = self
            .blocks(path, "terraform")
            .flat_map(|(document, block)| {
                block
                    .body
                    .blocks_of("required_providers")
                    .map(move |list| (document, list))
            });
        let entries = lists.flat_map(|(document, list)| {
            list.body
                .attributes
                .iter()
                .map(move |entry| (entry, constant(document, Some(&entry.value))))
        });
        let text = |value: &Option<hcl::Value>, name: &str| {
            Some(
                value
                    .as_ref()?
                    .fields()
                    .ok()?
                    .get(name)?
                    .to_text()
                    .ok()?
                    .to_string(),
            )
        };
        entries
            .map(|(entry, value)| {
                (
                    entry.name.clone(),
                    text(&value, "source"),
                    text(&value, "version"),
                )
            })
            .collect()
    }

    /// Requires the provider as the state names it, and gives its local name.
    fn require(&mut self, provider: &ProviderRef) -> String {
        let is_it = |(name, source, _): &(String, Option<String>, Option<String>)| match source {
            Some(source) => format!("/{}", provider.source)
                .to_lowercase()
                .ends_with(&format!("/{}", source.to_lowercase())),
            None => name == provider.type_name(),
        };
        let declared = self.requirements(&provider.modules).into_iter().find(is_it);
        let version = declared
            .as_ref()
            .and_then(|(_, _, version)| Some(format!(", version = {}", quote(version.as_ref()?))));
        let requirement = format!(
            "{{ source = {}{} }}",
            quote(&provider.source),
            version.unwrap_or_default()
        );
        let mut name = declared.map_or(provider.type_name().into(), |(name, ..)| name);
        let requirements = &mut self.stub(&provider.modules).requirements;
        while requirements
            .get(&name)
            .is_some_and(|other| *other != requirement)
        {
            name += "-other";
        }
        requirements.insert(name.clone(), requirement);
        name
    }

    /// Lifts each setting that can be lifted, and says why the others cannot.
    fn provider(
        &mut self,
        path: &[String],
        name: &str,
        alias: Option<&str>,
        keys: &[String],
    ) -> Vec<String> {
        let key = format!("provider.{name}.{}", alias.unwrap_or_default());
        if self.stub(path).items.contains_key(&key) {
            return Vec::new();
        }
        self.stub(path).items.insert(key.clone(), String::new());
        let is_it = |(document, block): &(&Document, &Block)| {
            block.label() == name
                && constant(document, block.body.attribute("alias"))
                    .and_then(|alias| alias.to_text().ok())
                    .as_deref()
                    == alias
        };
        let found: Vec<_> = self.blocks(path, "provider").filter(is_it).collect();
        let (mut lines, mut losses) = (BTreeMap::new(), Vec::new());
        // An override file comes last, and its settings win.
        for (document, block) in found {
            let attributes = block
                .body
                .attributes
                .iter()
                .filter(|attribute| attribute.name != "alias");
            let attributes = attributes.map(|a| {
                (
                    a.name.clone(),
                    format!("{} = ", a.name),
                    &a.value.span,
                    references_of(&a.value),
                )
            });
            let blocks = block.body.blocks.iter().map(|b| {
                (
                    format!("{} {}", b.kind, b.span.start),
                    String::new(),
                    &b.span,
                    references_in(b),
                )
            });
            for (setting, lead, span, references) in attributes.chain(blocks) {
                let before = self.lifted.stubs.clone();
                match self.text(path, document, span, &references) {
                    Ok(text) => drop(lines.insert(setting, lead + text)),
                    Err(why) => {
                        self.lifted.stubs = before;
                        losses.push(format!(
                            "`{}` of the provider {name} {why}",
                            setting.split(' ').next().unwrap_or_default()
                        ));
                    }
                }
            }
        }
        lines.extend(alias.map(|alias| ("alias".into(), format!("alias = {}", quote(alias)))));
        if !keys.is_empty() && !lines.contains_key("for_each") {
            lines.insert(
                "for_each".into(),
                format!("for_each = toset([{}])", keys.join(", ")),
            );
        }
        let body: String = lines.into_values().map(|line| line + "\n").collect();
        self.stub(path)
            .items
            .insert(key, format!("provider \"{name}\" {{\n{body}}}"));
        losses
    }

    /// Some source text, once all that it refers to has been lifted.
    fn text(
        &mut self,
        path: &[String],
        document: &'a Document,
        span: &Span,
        references: &[Vec<String>],
    ) -> Result<&'a str, String> {
        if is_json(document) {
            return Err("is written in JSON".into());
        }
        let text = document.source.slice(span);
        self.lifted.wants_terragrunt |=
            text.contains("file(") || text.contains("filebase64(") || text.contains("path.");
        references
            .iter()
            .try_for_each(|reference| self.follow(path, reference))?;
        Ok(text)
    }

    fn follow(&mut self, path: &[String], reference: &[String]) -> Lifting {
        let names: Vec<&str> = reference.iter().map(String::as_str).collect();
        let key = names[..names.len().min(if names[0] == "data" { 3 } else { 2 })].join(".");
        if matches!(names[0], "path" | "terraform" | "each" | "count")
            || self.stub(path).items.contains_key(&key)
        {
            return Ok(());
        }
        self.stub(path).items.insert(key.clone(), String::new());
        let absent = || format!("needs {key}, which was not found");
        let text = match names[..] {
            ["var", name, ..] => self.variable(path, name).ok_or_else(absent)??,
            ["local", name, ..] => {
                let found = self
                    .blocks(path, "locals")
                    .find_map(|(document, block)| Some((document, block.body.attribute(name)?)));
                let (document, expr) = found.ok_or_else(absent)?;
                format!(
                    "locals {{\n{name} = {}\n}}",
                    self.text(path, document, &expr.span, &references_of(expr))?
                )
            }
            ["data", kind, name, ..] => {
                let (document, block) = self
                    .blocks(path, "data")
                    .find(|(_, block)| block.labels == [kind, name])
                    .ok_or_else(absent)?;
                self.data_source(path, document, block)?
            }
            _ => {
                return Err(format!(
                    "needs {key}, which a root with no resources does not have"
                ));
            }
        };
        self.stub(path).items.insert(key, text);
        Ok(())
    }

    fn variable(&mut self, path: &[String], name: &str) -> Option<Result<String, String>> {
        let (document, block) = self
            .blocks(path, "variable")
            .find(|(_, block)| block.label() == name)?;
        let mut lift = || {
            if let Some(why) = self.unknown_inputs.get(name).filter(|_| path.is_empty()) {
                self.lifted.wants_terragrunt = true;
                return Err(format!("needs the input `{name}`, and {why}"));
            }
            if let Some((child, parent)) = path.split_last() {
                let call = self
                    .blocks(parent, "module")
                    .find(|(_, call)| call.label() == child);
                if let Some((document, expr)) =
                    call.and_then(|(document, call)| Some((document, call.body.attribute(name)?)))
                {
                    let value = self.text(parent, document, &expr.span, &references_of(expr))?;
                    self.stub(path).arguments.insert(name.into(), value.into());
                }
            }
            // Validations may refer to anything, and have done their work.
            let mut text = format!("variable \"{name}\" {{\n");
            for attribute in block
                .body
                .attributes
                .iter()
                .filter(|attribute| attribute.name != "description")
            {
                text += &format!(
                    "{} = {}\n",
                    attribute.name,
                    self.text(path, document, &attribute.value.span, &[])?
                );
            }
            Ok(text + "}")
        };
        Some(lift())
    }

    fn data_source(
        &mut self,
        path: &[String],
        document: &'a Document,
        block: &'a Block,
    ) -> Result<String, String> {
        let named = block
            .body
            .attribute("provider")
            .and_then(|provider| references_of(provider).pop());
        let provider =
            named.unwrap_or_else(|| block.label().split('_').take(1).map(String::from).collect());
        if provider[0] != "terraform" {
            if let Some((name, Some(source), _)) = self
                .requirements(path)
                .into_iter()
                .find(|(name, ..)| *name == provider[0])
            {
                self.stub(path)
                    .requirements
                    .entry(name)
                    .or_insert(format!("{{ source = {} }}", quote(&source)));
            }
            // A module with no block of its own for this provider inherits its caller's.
            let has_block = |length: &usize| {
                self.blocks(&path[..*length], "provider")
                    .any(|(_, block)| block.label() == provider[0])
            };
            let home = &path[..(1..=path.len()).rev().find(has_block).unwrap_or(0)];
            self.provider(home, &provider[0], provider.get(1).map(String::as_str), &[])
                .pop()
                .map_or(Ok(()), |loss| {
                    Err(format!("needs a data source, and {loss}"))
                })?;
        }
        let mut text = format!("data \"{}\" {{\n", block.labels.join("\" \""));
        for attribute in block
            .body
            .attributes
            .iter()
            .filter(|attribute| attribute.name != "depends_on")
        {
            let references = if attribute.name == "provider" {
                Vec::new()
            } else {
                references_of(&attribute.value)
            };
            text += &format!(
                "{} = {}\n",
                attribute.name,
                self.text(path, document, &attribute.value.span, &references)?
            );
        }
        for inner in block
            .body
            .blocks
            .iter()
            .filter(|inner| inner.kind != "lifecycle")
        {
            text += &format!(
                "{}\n",
                self.text(path, document, &inner.span, &references_in(inner))?
            );
        }
        Ok(text + "}")
    }
}
