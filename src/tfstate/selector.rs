//! Resource, instance and module addresses as people give them to `--keep`, `--only` and `keep`.

use super::address::{Step, steps};
use regex::Regex;

/// An address that selects instances. In it, `*` stands for any text and is the only wildcard.
#[derive(Clone, Debug)]
pub struct Selector {
    /// The address as it was given.
    pub text: String,
    /// What the text matches, or `None` if even its stars are taken literally.
    pattern: Option<Regex>,
    scope: Scope,
}

/// Where in an instance's address a selector may start.
#[derive(Clone, Copy, Debug)]
enum Scope {
    FromRoot,
    InAnyModule,
}

/// How the modules on the way to a name are spelled when it is held against a selector.
#[derive(Clone, Copy)]
enum OuterIndexes {
    /// As in `module.m["a"].type.name`.
    Spelled,
    /// As in `module.m.type.name`.
    LeftOut,
}

impl Selector {
    /// Makes a selector for the command line, where an address starts at the root module.
    ///
    /// Fails only if the text is too long to compile.
    pub fn new(text: &str) -> Result<Self, regex::Error> {
        let literal_pieces: Vec<String> = text.split('*').map(regex::escape).collect();
        let pattern = Regex::new(&format!("(?s)^{}$", literal_pieces.join(".*")))?;
        Ok(Self {
            text: text.into(),
            pattern: Some(pattern),
            scope: Scope::FromRoot,
        })
    }

    /// Makes a selector for `keep` in `.tgorphan.hcl`, which must fit units of any shape.
    ///
    /// Its address may start in any module, a module with no index stands for all its instances,
    /// and a type with no name stands for every resource of that type. It fails as
    /// [`Self::new`] does.
    pub fn policy(text: &str) -> Result<Self, regex::Error> {
        Ok(Self {
            scope: Scope::InAnyModule,
            ..Self::new(text)?
        })
    }

    /// Returns this selector without wildcards, if it then still selects one of the addresses.
    ///
    /// A key may itself hold a star. Someone who names the instance `["*.example.com"]` does not
    /// mean `["api.example.com"]` too.
    pub fn literal_if_among<'a>(&self, mut addresses: impl Iterator<Item = &'a str>) -> Self {
        let literal = Self {
            pattern: None,
            ..self.clone()
        };
        if addresses.any(|address| literal.selects(address)) {
            literal
        } else {
            self.clone()
        }
    }

    /// Whether it names the instance at `address`, its resource, or a module around it.
    pub fn selects(&self, address: &str) -> bool {
        let steps = steps(address);
        // Each pair is a module call, except for the last, which is the resource.
        let (pairs, _) = steps.as_chunks();
        match self.scope {
            Scope::FromRoot => self.names_a_prefix_of(pairs, OuterIndexes::Spelled),
            Scope::InAnyModule => (0..pairs.len()).any(|start| {
                self.names_a_prefix_of(&pairs[start..], OuterIndexes::Spelled)
                    || self.names_a_prefix_of(&pairs[start..], OuterIndexes::LeftOut)
            }),
        }
    }

    /// Whether it matches the first pair, or the first two, and so on, with or without the index
    /// of the last of them.
    fn names_a_prefix_of(&self, pairs: &[[Step<'_>; 2]], outer_indexes: OuterIndexes) -> bool {
        let mut outer_modules = String::new();
        for [kind, named] in pairs {
            let unindexed = format!("{outer_modules}{}.{}", kind.name, named.name);
            let indexed = format!("{unindexed}{}", named.index);
            let names_type = self.names_type(&outer_modules, kind);
            if names_type || self.matches(&unindexed) || self.matches(&indexed) {
                return true;
            }
            outer_modules = match outer_indexes {
                OuterIndexes::Spelled => indexed + ".",
                OuterIndexes::LeftOut => unindexed + ".",
            };
        }
        false
    }

    /// Whether it is a policy that ends with a resource's type, and leaves out the name.
    fn names_type(&self, outer_modules: &str, kind: &Step<'_>) -> bool {
        let is_policy = matches!(self.scope, Scope::InAnyModule);
        let is_type = kind.name != "module";
        is_policy && is_type && self.matches(&format!("{outer_modules}{}", kind.name))
    }

    fn matches(&self, text: &str) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.is_match(text),
            None => text == self.text,
        }
    }
}
