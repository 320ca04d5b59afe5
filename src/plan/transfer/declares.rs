//! Whether a unit's module declares an instance, as far as its files tell.

use crate::hcl::syntax::{Block, Document};
use crate::hcl::{self, Value};
use crate::terragrunt::ModuleTree;
use crate::tfstate::{AddressStep, Instance, address_steps};

/// The answer. Of the answers for a module call and for what is in it, the lesser counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Declares {
    No,
    /// Only a plan can tell, as with a remote module or a `count` that reads a variable.
    Perhaps,
    Yes,
}

/// Says whether a root module declares the instance at an address, or at one that the module's own
/// `moved` blocks lead it to.
pub fn declares(module: &ModuleTree, address: &str) -> Declares {
    let instance = Instance {
        address: address.into(),
        ..Instance::default()
    };
    let declares_at = |at: &String| declares_within(module, address_steps(at).as_chunks().0);
    let addresses = module.moves().addresses_of(&instance);
    addresses
        .iter()
        .map(declares_at)
        .fold(Declares::No, Ord::max)
}

/// Each pair is a module call, except for the last, which is the resource.
fn declares_within(module: &ModuleTree, pairs: &[[AddressStep<'_>; 2]]) -> Declares {
    let [[kind, named], inner @ ..] = pairs else {
        return Declares::No;
    };
    let (block_kind, labels) = match inner {
        [] => ("resource", vec![kind.name, named.name]),
        _ => ("module", vec![named.name]),
    };
    let blocks = module.blocks(block_kind);
    let blocks: Vec<_> = blocks.filter(|(_, block)| block.labels == labels).collect();
    let here = match blocks[..] {
        [] if module.missing.is_none() => Declares::No,
        [(document, block)] => has_key(document, block, named.index),
        // The block is in a file that we lack, or an override file changes it.
        _ => Declares::Perhaps,
    };
    match module.children.get(named.name) {
        Some(child) if !inner.is_empty() => here.min(declares_within(child, inner)),
        _ => here,
    }
}

/// Says whether a block's `count` or `for_each` gives an index, which is spelled with its brackets.
fn has_key(document: &Document, block: &Block, index: &str) -> Declares {
    let argument = |name: &str| {
        let expression = block.body.attribute(name)?;
        Some(hcl::evaluate_constant(&document.source, expression).ok())
    };
    let answer = match (argument("count"), argument("for_each")) {
        (Some(count), _) => count
            .and_then(|count| count.to_i64().ok())
            .map(|count| is_counted(index, count)),
        (None, Some(collection)) => collection.and_then(|it| is_key_of(index, &it)),
        (None, None) => Some(is_counted(index, 1)),
    };
    match answer {
        Some(true) => Declares::Yes,
        Some(false) => Declares::No,
        None => Declares::Perhaps,
    }
}

/// The engines take `[0]` and no index for the same instance, when `count` comes or goes.
fn is_counted(index: &str, count: i64) -> bool {
    let position = match index.trim_matches(['[', ']']) {
        "" => Some(0),
        digits => digits.parse::<i64>().ok(),
    };
    position.is_some_and(|position| position < count)
}

/// Returns `None` if the keys are not known, or the index has an escape in it.
fn is_key_of(index: &str, collection: &Value) -> Option<bool> {
    if index.contains(['\\', '{']) {
        return None;
    }
    let is_index = |key: &str| index == format!("[\"{key}\"]");
    match collection.fields() {
        Ok(fields) => Some(fields.keys().any(|key| is_index(key))),
        Err(_) => Some(collection.texts().ok()?.iter().any(|key| is_index(key))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Disk;
    use std::collections::BTreeMap;
    use std::fs;

    #[test]
    fn an_instance_is_declared_if_each_block_on_the_way_has_its_key() {
        use Declares::*;
        const CALL: &str = r#"module m {;source = "./child";for_each = { "a.b" = 1 };}"#;
        #[rustfmt::skip]
        let cases = [
            ("resource t a {}", "t.a", Yes),
            ("resource t a {}", "t.a[0]", Yes),
            ("resource t a {}", "t.a[1]", No),
            ("resource t ab {};data t a {}", "t.a", No),
            ("removed { from = t.a }", "t.a", No),
            ("resource t a { count = 2 }", "t.a[1]", Yes),
            ("resource t a { count = 2 }", "t.a[2]", No),
            ("resource t a { count = 0 }", "t.a", No),
            ("resource t a { count = var.on ? 1 : 0 }", "t.a[0]", Perhaps),
            (r#"resource t a { for_each = toset(["x"]) }"#, r#"t.a["x"]"#, Yes),
            (r#"resource t a { for_each = toset(["x"]) }"#, r#"t.a["y"]"#, No),
            ("resource t a { for_each = var.names }", r#"t.a["x"]"#, Perhaps),
            ("moved {;from = t.a[0];to = t.b;};resource t b {}", "t.a[0]", Yes),
            ("moved {;from = t.a;to = t.b;}", "t.a", No),
            ("moved {;from = t.a;to = t.b;};resource t b {}", "t.ab", No),
            ("resource t {", "t.a", Perhaps),
            (CALL, r#"module.m["a.b"].t.inner"#, Yes),
            (CALL, r#"module.m["a.b"].t.other"#, No),
            (CALL, r#"module.m["c"].t.inner"#, No),
            (CALL, "module.n.t.inner", No),
            (r#"module m { source = "acme/db/google" }"#, "module.m.t.inner", Perhaps),
        ];
        for (root, address, expected) in cases {
            let folder = tempfile::tempdir().unwrap();
            fs::create_dir(folder.path().join("child")).unwrap();
            for (name, text) in [("main.tf", root), ("child/main.tf", "resource t inner {}")] {
                fs::write(folder.path().join(name), text.replace(';', "\n")).unwrap();
            }
            let module = ModuleTree::read(&Disk::default(), folder.path(), &BTreeMap::new());
            assert_eq!(declares(&module, address), expected, "{address} in {root}");
        }
    }
}
