//! What a module says about destroying its resources, none of which a state records.
//!
//! Each answer is a list of addresses from the root module, at any depth. An address has no index
//! on the way, and stands for every instance.

use super::module_tree::{ModuleTree, constant_text};
use crate::hcl::syntax::{Block, Document};

impl ModuleTree {
    /// Returns the resources that `prevent_destroy` protects. One whose setting is computed counts
    /// as protected.
    pub fn protected_resources(&self) -> Vec<String> {
        self.resources_where(|document, resource| {
            let mut lifecycles = resource.body.blocks_of("lifecycle");
            lifecycles.any(|each| may_differ(document, each, "prevent_destroy", "false"))
        })
    }

    /// Returns the resources that run a provisioner when they are destroyed.
    pub fn resources_with_destroy_provisioners(&self) -> Vec<String> {
        self.resources_where(|document, resource| {
            let mut provisioners = resource.body.blocks_of("provisioner");
            provisioners.any(|each| mentions_destroy(document, each, "when"))
        })
    }

    /// Returns the resources that trigger one of Terraform's actions when they are destroyed.
    pub fn resources_with_destroy_actions(&self) -> Vec<String> {
        self.resources_where(|document, resource| {
            let lifecycles = resource.body.blocks_of("lifecycle");
            let mut triggers = lifecycles.flat_map(|each| each.body.blocks_of("action_trigger"));
            triggers.any(|each| mentions_destroy(document, each, "events"))
        })
    }

    /// Returns what is to be forgotten and never destroyed, as `destroy = false` says in a resource
    /// or in a `removed` block. That may be a whole module.
    pub fn let_go(&self) -> Vec<String> {
        self.resources_where(lets_go)
    }

    /// Returns the addresses of the `resource` and `removed` blocks that pass a test.
    fn resources_where(&self, test: fn(&Document, &Block) -> bool) -> Vec<String> {
        let mut addresses = Vec::new();
        for (document, resource) in self.blocks("resource") {
            if test(document, resource) {
                addresses.push(resource.labels.join("."));
            }
        }
        for (document, removed) in self.blocks("removed") {
            if test(document, removed) {
                addresses.extend(address_in(document, removed, "from"));
            }
        }
        for (label, child) in &self.children {
            for address in child.resources_where(test) {
                addresses.push(format!("module.{label}.{address}"));
            }
        }
        addresses
    }
}

/// A `removed` block that does not say destroys in Terraform, and forgets in OpenTofu. Either
/// engine may have been meant, so it lets go.
fn lets_go(document: &Document, block: &Block) -> bool {
    let mut lifecycles = block.body.blocks_of("lifecycle");
    match lifecycles.find(|lifecycle| lifecycle.body.attribute("destroy").is_some()) {
        Some(lifecycle) => may_differ(document, lifecycle, "destroy", "true"),
        None => block.kind == "removed",
    }
}

/// Whether an argument is set, and is not plainly its default.
fn may_differ(document: &Document, block: &Block, name: &str, default: &str) -> bool {
    let is_set = block.body.attribute(name).is_some();
    is_set && constant_text(document, block, name).as_deref() != Some(default)
}

/// The argument holds keywords, which old modules quote, so its text is searched and not evaluated.
fn mentions_destroy(document: &Document, block: &Block, name: &str) -> bool {
    let keywords = block.body.attribute(name);
    keywords.is_some_and(|keywords| document.source.slice(&keywords.span).contains("destroy"))
}

/// Reads an address, which is written bare in the native syntax and as a string in JSON.
pub(super) fn address_in(document: &Document, block: &Block, name: &str) -> Option<String> {
    if let Some(quoted) = constant_text(document, block, name) {
        return Some(quoted.to_string());
    }
    let bare = document.source.slice(&block.body.attribute(name)?.span);
    Some(bare.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Disk;
    use crate::tfstate::Instance;
    use std::collections::BTreeMap;
    use std::fs;

    /// Reads a module that calls `module.child`. In both texts, `;` stands for a line break.
    fn module(root: &str, child: &str) -> ModuleTree {
        let folder = tempfile::tempdir().unwrap();
        let root = format!("{root};module \"child\" {{ source = \"./child\" }};");
        fs::create_dir(folder.path().join("child")).unwrap();
        for (name, text) in [("main.tf", &*root), ("child/main.tf", child)] {
            fs::write(folder.path().join(name), text.replace(';', "\n")).unwrap();
        }
        let tree = ModuleTree::read(&Disk::default(), folder.path(), &BTreeMap::new());
        assert_eq!(tree.first_missing(), None);
        tree
    }

    #[test]
    fn destroy_false_lets_go_of_just_what_it_names() {
        const STATE: [&str; 6] = [
            "t.a[0]",
            "t.a[1]",
            "t.ab",
            "module.child[\"x\"].t.a",
            "module.child[\"x\"].t.b",
            "module.child2.t.a",
        ];
        #[rustfmt::skip]
        let cases: [(&str, &str, &[usize]); 10] = [
            ("resource t a {;lifecycle { destroy = false };}", "", &[0, 1]),
            ("resource t a {;lifecycle { destroy = var.x };}", "", &[0, 1]),
            ("resource t a {;lifecycle { destroy = true };}", "", &[]),
            ("resource t a {;lifecycle { prevent_destroy = false };}", "", &[]),
            ("removed {;from = t.a;lifecycle { destroy = true };}", "", &[]),
            ("removed {;from = t.a;}", "", &[0, 1]),
            ("removed {;from = module.child;lifecycle { destroy = false };}", "", &[3, 4]),
            ("", "removed {;from = t.a;lifecycle { destroy = false };}", &[3]),
            ("moved {;from = t.a[1];to = t.y;};moved {;from = t.y;to = t.z;};removed {;from = t.z;}",
                "", &[1]),
            ("", "moved {;from = t.b;to = t.z[0];};resource t z {;lifecycle { destroy = false };}",
                &[4]),
        ];
        for (root, child, expected) in cases {
            let module = module(root, child);
            let (let_go, moves) = (module.let_go(), module.moves());
            let is_kept = |position: &usize| {
                let instance = Instance {
                    address: STATE[*position].into(),
                    ..Instance::default()
                };
                let_go.iter().any(|it| moves.is_named_by(&instance, it))
            };
            let kept: Vec<usize> = (0..STATE.len()).filter(is_kept).collect();
            assert_eq!(kept, expected, "{root} / {child}");
        }
    }

    #[test]
    fn only_work_at_destroy_time_is_listed() {
        let trigger = |name: &str, events: &str| {
            format!(
                "resource t {name} {{;lifecycle {{;action_trigger {{ events = {events} }};}};}};"
            )
        };
        let root = trigger("a", "[after_create]")
            + "resource t p {;provisioner x { command = \"destroy\" };};"
            + "removed {;from = t.old;provisioner x { when = destroy };};";
        let tree = module(&root, &trigger("b", "[after_create, before_destroy]"));

        assert_eq!(tree.resources_with_destroy_actions(), ["module.child.t.b"]);
        assert_eq!(tree.resources_with_destroy_provisioners(), ["t.old"]);
    }
}
