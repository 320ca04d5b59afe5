//! The modules that are being generated.
//!
//! A state may name a provider within a module, as in `module.x.provider[...]`, and the engine
//! looks for the block just there. So each such module gets a stub, which holds no resources.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// The names of the module calls that lead from the root to a module. The root's own is empty.
pub type ModulePath = [String];

/// What has been lifted into one module so far. All its values are HCL.
#[derive(Clone, Default)]
pub struct Stub {
    /// The entries of `required_providers`, by local name.
    pub requirements: BTreeMap<String, String>,
    /// The blocks, each under the name that refers to it, such as `var.region`.
    pub blocks: BTreeMap<String, String>,
    /// The values that its caller passes to it, by the variable's name.
    pub arguments: BTreeMap<String, String>,
}

/// One module, ready to be written.
pub struct GeneratedModule {
    /// Its folder, from that of the generated root.
    pub folder: PathBuf,
    /// Its HCL.
    pub text: String,
}

/// The stub of each module. A module's callers always have stubs too.
#[derive(Clone, Default)]
pub struct Stubs(BTreeMap<Vec<String>, Stub>);

impl Stubs {
    /// Returns the stubs of a root that has nothing in it yet.
    pub fn with_empty_root() -> Self {
        Self(BTreeMap::from([(Vec::new(), Stub::default())]))
    }

    /// Returns a module's stub, after adding it and those of its callers if they are missing.
    pub fn at(&mut self, path: &ModulePath) -> &mut Stub {
        for length in 0..path.len() {
            self.0.entry(path[..length].to_vec()).or_default();
        }
        self.0.entry(path.to_vec()).or_default()
    }

    /// Takes a block's name for the caller to fill in, or returns false if it is taken already.
    ///
    /// Taking the name before following the block's references is what ends a circle of them.
    pub fn reserve(&mut self, path: &ModulePath, name: &str) -> bool {
        let blocks = &mut self.at(path).blocks;
        if blocks.contains_key(name) {
            return false;
        }
        blocks.insert(name.into(), String::new());
        true
    }

    /// Returns each stub as a module that calls the stubs directly below it.
    pub fn modules(&self) -> impl Iterator<Item = GeneratedModule> {
        self.0.iter().map(|(path, stub)| GeneratedModule {
            folder: path.iter().map(|name| folder_name(name)).collect(),
            text: self.text_of(path, stub),
        })
    }

    fn text_of(&self, path: &ModulePath, stub: &Stub) -> String {
        let requirements = assignments(&stub.requirements);
        let mut text = format!("terraform {{\nrequired_providers {{\n{requirements}}}\n}}\n");
        for block in stub.blocks.values() {
            text += &format!("{block}\n");
        }
        for (other_path, other) in &self.0 {
            if let Some([name]) = other_path.strip_prefix(path) {
                let folder = folder_name(name);
                let arguments = assignments(&other.arguments);
                text += &format!("module \"{name}\" {{\nsource = \"./{folder}\"\n{arguments}}}\n");
            }
        }
        text
    }
}

/// Returns the name of a called module's folder, which lies in its caller's.
fn folder_name(call_name: &str) -> String {
    format!("module.{call_name}")
}

fn assignments(values: &BTreeMap<String, String>) -> String {
    values
        .iter()
        .map(|(name, value)| format!("{name} = {value}\n"))
        .collect()
}
