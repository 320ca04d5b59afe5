//! Has the engine move instances between private copies of two states.

use super::process::Runner;
use super::temporary::private_folder;
use super::tools::Tools;
use super::version_pins::copy_version_pins;
use crate::backend::DEFAULT_WORKSPACE;
use crate::base::Result;
use crate::tfstate::address_steps;
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const SOURCE: &str = "source.tfstate";
const DESTINATION: &str = "destination.tfstate";
/// With this variable, OpenTofu would encrypt the copies, which we must be able to check.
const ENCRYPTION_VARIABLE: &str = "TF_ENCRYPTION";
/// This many addresses fit on a command line of any system.
const ADDRESSES_AT_ONCE: usize = 100;

/// Copies of two states, in a private folder that has no backend and needs no provider. They hold
/// secrets, and dropping this removes them with the engine's own backups of them.
pub struct StateCopies<'a> {
    runner: Runner<'a>,
    folder: TempDir,
}

impl<'a> StateCopies<'a> {
    /// Writes the copies. Without a destination, the first move starts a state of a new lineage.
    /// `unit_folder` is that of the unit whose engine is to be used.
    pub fn new(
        tools: &Tools<'a>,
        engine: &Path,
        unit_folder: &Path,
        source: &[u8],
        destination: Option<&[u8]>,
    ) -> Result<Self> {
        let folder = private_folder()?;
        copy_version_pins(unit_folder, folder.path())?;
        for (name, bytes) in [(SOURCE, Some(source)), (DESTINATION, destination)] {
            if let Some(bytes) = bytes {
                fs::write(folder.path().join(name), bytes)
                    .into_diagnostic()
                    .wrap_err("cannot write a private copy of a state")?;
            }
        }
        let mut environment = tools.engine_environment(DEFAULT_WORKSPACE);
        environment.remove_if(|name| name == ENCRYPTION_VARIABLE);
        let runner = Runner {
            tools: tools.clone(),
            program: engine.into(),
            folder: folder.path().into(),
            environment,
            relay: None,
        };
        Ok(Self { runner, folder })
    }

    /// Takes instances out of the source with `state rm`.
    pub fn drop_from_source(&self, addresses: &[&str]) -> Result<()> {
        for some in addresses.chunks(ADDRESSES_AT_ONCE) {
            self.run("rm", some)?;
        }
        Ok(())
    }

    /// Moves instances with `state mv`. `others` is every other address in either state, those of
    /// data sources too.
    pub fn move_over(&self, moving: &[&str], others: &[&str]) -> Result<()> {
        let out_flag = format!("-state-out={DESTINATION}");
        for address in widest_addresses(moving, others) {
            self.run("mv", &[&out_flag, &address, &address])?;
        }
        Ok(())
    }

    fn run(&self, subcommand: &str, more: &[&str]) -> Result<()> {
        let state_flag = format!("-state={SOURCE}");
        let common = ["state", subcommand, "-no-color", "-lock=false", &state_flag];
        self.runner.run_quietly(&[&common, more].concat())?;
        Ok(())
    }

    /// Returns the source and the destination as they are now, and removes the copies.
    pub fn finish(self) -> Result<(Vec<u8>, Vec<u8>)> {
        let read = |name: &str| {
            fs::read(self.folder.path().join(name))
                .into_diagnostic()
                .wrap_err("cannot read the state that the engine wrote")
        };
        Ok((read(SOURCE)?, read(DESTINATION)?))
    }
}

/// Returns as few addresses as cover the moving instances and none of the others. Each costs one
/// run of the engine, which reads and writes both states.
fn widest_addresses(moving: &[&str], others: &[&str]) -> BTreeSet<String> {
    let shared: BTreeSet<String> = others.iter().flat_map(|it| enclosing(it)).collect();
    let widest = |address: &&str| {
        let mut candidates = enclosing(address).into_iter();
        let own = candidates.find(|candidate| !shared.contains(candidate));
        own.unwrap_or_else(|| address.to_string())
    };
    moving.iter().map(widest).collect()
}

/// Returns each module instance around an instance, outermost first, and then its resource.
///
/// To `state mv`, `module.m` does not cover `module.m[0]`, so a module always has its index.
fn enclosing(address: &str) -> Vec<String> {
    let steps = address_steps(address);
    let mut found = Vec::new();
    let mut module = String::new();
    for [kind, call] in steps.as_chunks().0 {
        if kind.name != "module" {
            break;
        }
        module += &format!("module.{}{}", call.name, call.index);
        found.push(module.clone());
        module.push('.');
    }
    let index = steps.last().map_or("", |last| last.index);
    found.extend(address.strip_suffix(index).map(String::from));
    found
}

#[cfg(test)]
mod tests {
    use super::widest_addresses;

    #[test]
    fn what_moves_whole_is_moved_at_once() {
        #[rustfmt::skip]
        let cases = [
            ("t.a[0] t.a[1] t.b", "t.ab", "t.a t.b"),
            ("t.a[0] t.a[1]", "t.a[2]", "t.a[0] t.a[1]"),
            ("module.m.t.a module.m.module.n.t.b[0]", "module.mm.t.a", "module.m"),
            ("module.m.t.a module.m.module.n.t.b[0]", "module.m.data.t.c", "module.m.module.n module.m.t.a"),
            (r#"module.m["a.b"].t.a module.m["c"].t.a["x.y"]"#, r#"module.m["c"].t.b"#,
                r#"module.m["a.b"] module.m["c"].t.a"#),
        ];
        for (moving, others, expected) in cases {
            let words = |text: &'static str| text.split(' ').collect::<Vec<_>>();
            let widest = widest_addresses(&words(moving), &words(others));
            assert_eq!(Vec::from_iter(widest), words(expected));
        }
    }
}
