//! Looks things up in the unit's own module, and in the modules that it calls.

use super::stubs::ModulePath;
use crate::hcl::syntax::{Block, Document, Expr};
use crate::hcl::{self, Value};
use crate::terragrunt::ModuleTree;
use crate::tfstate::ProviderRef;

/// A block or an expression, with the file that has its text.
pub struct Located<'a, T> {
    /// The file.
    pub document: &'a Document,
    /// The block or the expression.
    pub syntax: &'a T,
}

impl<'a> Located<'a, Block> {
    fn attribute(&self, name: &str) -> Option<Located<'a, Expr>> {
        Some(Located {
            document: self.document,
            syntax: self.syntax.body.attribute(name)?,
        })
    }

    fn alias(&self) -> Option<String> {
        let alias = constant(self.document, self.syntax.body.attribute("alias")?)?;
        Some(alias.to_text().ok()?.to_string())
    }
}

/// One entry of `required_providers`.
pub struct Requirement {
    /// The name by which the module knows the provider.
    pub local_name: String,
    /// Its `source`, as it is written.
    pub source: Option<String>,
    /// Its `version` constraint.
    pub version: Option<String>,
}

impl Requirement {
    /// Whether this asks for the provider that a state names.
    pub fn is_for(&self, provider: &ProviderRef) -> bool {
        let Some(source) = &self.source else {
            // With no source, the engines take the local name for the provider's type.
            return self.local_name == provider.type_name();
        };
        // A module may leave out the registry's host, and sources ignore case. The slash keeps the
        // comparison to whole names.
        let in_state = format!("/{}", provider.source).to_lowercase();
        let in_module = format!("/{source}").to_lowercase();
        in_state.ends_with(&in_module)
    }
}

/// The configuration that is lifted from. A module that could not be read seems to be empty.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    /// The unit's root module.
    pub root: &'a ModuleTree,
}

impl<'a> Original<'a> {
    /// Returns a module's `required_providers`.
    pub fn requirements(self, path: &ModulePath) -> Vec<Requirement> {
        let mut requirements = Vec::new();
        for terraform in self.blocks(path, "terraform") {
            let lists = terraform.syntax.body.blocks_of("required_providers");
            for entry in lists.flat_map(|list| &list.body.attributes) {
                let value = constant(terraform.document, &entry.value);
                let field = |name| text_field(value.as_ref()?, name);
                requirements.push(Requirement {
                    local_name: entry.name.clone(),
                    source: field("source"),
                    version: field("version"),
                });
            }
        }
        requirements
    }

    /// Returns the blocks of one provider configuration. Those of override files come last.
    pub fn provider_blocks(
        self,
        path: &ModulePath,
        local_name: &str,
        alias: Option<&str>,
    ) -> Vec<Located<'a, Block>> {
        self.blocks(path, "provider")
            .filter(|block| block.syntax.label() == local_name && block.alias().as_deref() == alias)
            .collect()
    }

    /// Returns the module whose block configures a provider for the module at `path`.
    ///
    /// A module with no block of its own inherits its caller's, and so on up to the root.
    pub fn module_configuring<'p>(self, path: &'p ModulePath, local_name: &str) -> &'p ModulePath {
        let mut module = path;
        while let [caller @ .., _] = module
            && self.labelled(module, "provider", local_name).is_none()
        {
            module = caller;
        }
        module
    }

    /// Returns the block that declares a variable.
    pub fn variable(self, path: &ModulePath, name: &str) -> Option<Located<'a, Block>> {
        self.labelled(path, "variable", name)
    }

    /// Returns what the module at `caller` passes for a variable in its call named `call`.
    pub fn argument(
        self,
        caller: &ModulePath,
        call: &str,
        variable: &str,
    ) -> Option<Located<'a, Expr>> {
        self.labelled(caller, "module", call)?.attribute(variable)
    }

    /// Returns the expression of a local value.
    pub fn local(self, path: &ModulePath, name: &str) -> Option<Located<'a, Expr>> {
        self.blocks(path, "locals")
            .find_map(|block| block.attribute(name))
    }

    /// Returns the block of a data source or an ephemeral resource. `mode` is the block's keyword.
    pub fn data_source(
        self,
        path: &ModulePath,
        mode: &str,
        kind: &str,
        name: &str,
    ) -> Option<Located<'a, Block>> {
        let all = self
            .blocks(path, "data")
            .chain(self.blocks(path, "ephemeral"));
        all.filter(|block| block.syntax.kind == mode)
            .find(|block| block.syntax.labels == [kind, name])
    }

    fn labelled(self, path: &ModulePath, kind: &'a str, label: &str) -> Option<Located<'a, Block>> {
        self.blocks(path, kind)
            .find(|block| block.syntax.label() == label)
    }

    fn blocks(self, path: &ModulePath, kind: &'a str) -> impl Iterator<Item = Located<'a, Block>> {
        let module = path
            .iter()
            .try_fold(self.root, |module, call| module.children.get(call));
        module
            .into_iter()
            .flat_map(move |module| module.blocks(kind))
            .map(|(document, syntax)| Located { document, syntax })
    }
}

fn constant(document: &Document, expression: &Expr) -> Option<Value> {
    hcl::evaluate_constant(&document.source, expression).ok()
}

fn text_field(object: &Value, name: &str) -> Option<String> {
    let field = object.fields().ok()?.get(name)?;
    Some(field.to_text().ok()?.to_string())
}
