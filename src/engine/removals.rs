//! Writes the `moved` and `removed` blocks that make a plan forget instances, not destroy them.

use super::process::Runner;
use crate::base::Result;
use crate::tfstate::Instance;
use miette::bail;
use regex::Regex;
use std::sync::LazyLock;

/// The first version of either engine that has `removed` blocks.
const FIRST_WITH_REMOVED: Version = Version { major: 1, minor: 7 };
/// Before this version, OpenTofu's `removed` always forgets, and takes no `lifecycle`.
const FIRST_OPENTOFU_WITH_LIFECYCLE: Version = Version {
    major: 1,
    minor: 10,
};

/// What a generated root needs in order to forget some instances.
#[derive(Default)]
pub struct Removals {
    /// The blocks, as HCL.
    pub blocks: String,
    /// The addresses that a plan with `-target` must name for the blocks to take effect.
    pub targets: Vec<String>,
}

impl Removals {
    /// Writes the blocks in the form that this engine understands.
    ///
    /// Fails if there is something to forget and the engine is too old, or an address is malformed.
    pub fn new(engine: &Runner<'_>, instances: &[&Instance]) -> Result<Self> {
        let mut removals = Self::default();
        if instances.is_empty() {
            return Ok(removals);
        }
        let lifecycle = forgetting_lifecycle(engine)?;

        // A deposed object has no address of its own, and moves with the current one.
        let current_objects = instances.iter().filter(|instance| !instance.deposed);
        for (number, instance) in current_objects.enumerate() {
            // `removed` takes no index, so each instance first moves to a resource of its own.
            let address = checked_address(&instance.address)?;
            let kind = checked_address(&instance.kind)?;
            let aside = format!("{kind}.tgorphan_keep_{number}");
            removals.blocks += &format!("moved {{\nfrom = {address}\nto = {aside}\n}}\n");
            removals.blocks += &format!("removed {{\nfrom = {aside}\n{lifecycle}}}\n");
            removals.targets.extend([address.into(), aside]);
        }
        Ok(removals)
    }
}

/// Returns an address unchanged, or fails if the engine could read it as anything more.
///
/// A state may come from anyone who can write to the bucket, and its addresses go into a file that
/// the engine obeys.
pub fn checked_address(address: &str) -> Result<&str> {
    // This matches dotted names, each of which may have a number or a quoted key as its index.
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([\w-]+(\[([0-9]+|"([^"\\\n]|\\[^\n])*")\])?\.?)+$"#)
            .expect("the pattern is valid")
    });
    let without_escapes = address.replace("$${", "").replace("%%{", "");
    let has_template = without_escapes.contains("${") || without_escapes.contains("%{");
    if has_template || !ADDRESS.is_match(address) {
        bail!("the state holds an instance with the malformed address {address:?}");
    }
    Ok(address)
}

/// Asks the engine for its version, and returns what its `removed` block needs in order to forget.
fn forgetting_lifecycle(engine: &Runner<'_>) -> Result<&'static str> {
    let banner = engine.run_quietly(&["version"])?;
    let version = Version::in_banner(&banner);
    if version < FIRST_WITH_REMOVED {
        bail!(
            help = "Use OpenTofu or Terraform 1.7 or later, with --tf-path.",
            "{} is too old to forget a resource",
            banner.lines().next().unwrap_or("the engine")
        );
    }
    let always_forgets = banner.starts_with("OpenTofu") && version < FIRST_OPENTOFU_WITH_LIFECYCLE;
    Ok(if always_forgets {
        ""
    } else {
        "lifecycle {\ndestroy = false\n}\n"
    })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    major: u32,
    minor: u32,
}

impl Version {
    /// Takes the first two numbers in a text such as `OpenTofu v1.11.5`. A missing one is zero.
    fn in_banner(banner: &str) -> Self {
        let mut numbers = banner
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok());
        Self {
            major: numbers.next().unwrap_or(0),
            minor: numbers.next().unwrap_or(0),
        }
    }
}
