//! Feeds libFuzzer's inputs to the parsers. `scripts/fuzz` builds and runs this.
//!
//! The program has no library, so the layers that parse are compiled in again.

#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../src/backend/mod.rs"]
mod backend;
#[path = "../../src/base/mod.rs"]
mod base;
#[path = "../../src/config/mod.rs"]
mod config;
#[path = "../../src/files/mod.rs"]
mod files;
#[path = "../../src/git/mod.rs"]
mod git;
#[path = "../../src/hcl/mod.rs"]
mod hcl;
#[path = "../../src/terragrunt/mod.rs"]
mod terragrunt;
#[path = "../../src/tfstate/mod.rs"]
mod tfstate;

use backend::{Address, StateRef};
use config::{CodeOwners, CodeOwnersFile, Settings};
use files::{Entry, Files};
use std::hint::black_box;
use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use terragrunt::{Environments, Resolver, Site};
use tfstate::{Detail, ProviderRef, Selector, State};

const ROOT: &str = "/nowhere";

/// A unit that reads the file `data` in every way that needs a parser.
const READER: &str = r#"
inputs = {
  yaml     = yamldecode(file("data"))
  json     = jsondecode(file("data"))
  csv      = csvdecode(file("data"))
  template = templatefile("data", { name = "x", list = [1, 2] })
}
"#;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("TGORPHAN_FUZZ_TARGET").as_deref() {
        Ok("unit") => unit,
        Ok("state") => state,
        Ok("settings") => settings,
        _ => panic!("the targets are unit, state and settings"),
    });

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));

/// Evaluates the input as a unit's file in both syntaxes, and as a file that a unit reads.
fn unit(input: &[u8]) {
    let trees = [
        OneFolder(vec![("terragrunt.hcl", input)]),
        OneFolder(vec![("terragrunt.hcl.json", input)]),
        OneFolder(vec![("terragrunt.hcl", READER.as_bytes()), ("data", input)]),
    ];
    let environments = Environments::default();
    for files in &trees {
        let resolver = Resolver::new(ROOT.as_ref(), files, &environments);
        for unit in resolver.resolve(&Site::of_unit(ROOT.into())).units {
            black_box(resolver.unit_config(&unit));
        }
    }
}

/// Reads the input as a state. How much is kept of it must not change what it is taken to hold,
/// though a damaged one may be legible in one way only.
fn state(input: &[u8]) {
    let read = |detail: Detail| State::read(input, detail).expect("a slice can be read");
    let (brief, full) = (read(Detail::Identifiers), read(Detail::Full));
    assert_eq!(brief.content.is_vacant(), full.content.is_vacant());
    if brief.content.is_legible() && full.content.is_legible() {
        assert_eq!(brief.content, full.content);
        assert_eq!(brief.addresses(), full.addresses());
    }
    for instance in full.instances.iter() {
        black_box((instance.resource(), ProviderRef::parse(&instance.provider)));
        black_box(tfstate::address_steps(&instance.address));
    }
}

/// Reads the input as `.tgorphan.hcl`, as CODEOWNERS, and as the names that flags take.
fn settings(input: &[u8]) {
    let root = Path::new(ROOT);
    let files = OneFolder(vec![(".tgorphan.hcl", input), ("CODEOWNERS", input)]);
    black_box(Settings::of_tree(&files, root, &[root], root).is_ok());
    let owners = CodeOwners::parse(&CodeOwnersFile::find(&files, root));
    black_box(owners.entries_for("shop/db/terragrunt.hcl"));

    let text = String::from_utf8_lossy(input);
    black_box(Address::parse(&text).and_then(|address| StateRef::at(&address)));
    black_box(Selector::new(&text).is_ok_and(|it| it.selects(r#"module.a["x"].t.n[1]"#)));
}

/// A tree with just these files at its root. Nothing is read from the disk.
struct OneFolder<'a>(Vec<(&'static str, &'a [u8])>);

impl Files for OneFolder<'_> {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if path == Path::new(ROOT) {
            return Some(Entry::Folder);
        }
        self.read(path).ok().map(|_| Entry::File)
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let mut files = self.0.iter();
        let found = files.find(|(name, _)| Path::new(ROOT).join(name) == path);
        Ok(found.ok_or(io::ErrorKind::NotFound)?.1.into())
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        let files = self.0.iter().filter(|_| folder == Path::new(ROOT));
        files
            .map(|(name, _)| (name.to_string(), Entry::File))
            .collect()
    }

    fn origin<'a>(&self, path: &'a Path) -> std::borrow::Cow<'a, Path> {
        path.into()
    }
}
