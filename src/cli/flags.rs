//! The flags that several commands share. The comments on their fields are their help texts.

use crate::base::Environment;
use crate::select::Selection;
use clap::builder::FalseyValueParser;
use clap::{ArgAction, Args, ValueEnum};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Run as if started in this folder; it narrows what is shown, not who owns a state
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "TG_WORKING_DIR",
        hide_env_values = true
    )]
    working_dir: Option<OsString>,
    /// Set a Terragrunt feature flag
    #[arg(
        long,
        global = true,
        value_name = "NAME=VALUE",
        env = "TG_FEATURE",
        hide_env_values = true,
        value_delimiter = ',',
        value_parser = FeatureFlag::parse
    )]
    feature: Vec<FeatureFlag>,
    /// Read a remote source from a local checkout, as Terragrunt's flag does; repeatable
    #[arg(
        long,
        global = true,
        value_name = "SOURCE=DIR",
        env = "TG_SOURCE_MAP",
        hide_env_values = true,
        value_delimiter = ',',
        value_parser = source_map_entry
    )]
    source_map: Vec<String>,
    /// Read DIR/BUCKET/OBJECT instead of the cloud; read-only
    #[arg(long, global = true, value_name = "DIR")]
    pub mirror: Option<PathBuf>,
    /// Ask `terragrunt render` about unresolved units; this runs the tree's own commands
    #[arg(long, global = true)]
    pub render_unresolved: bool,
    /// The engine to run; by default, the one that Terragrunt would choose
    #[arg(
        long,
        global = true,
        value_name = "PROGRAM",
        env = "TG_TF_PATH",
        hide_env_values = true
    )]
    tf_path: Option<OsString>,
    /// The Terragrunt to run
    #[arg(
        long,
        global = true,
        value_name = "PROGRAM",
        default_value = "terragrunt"
    )]
    pub terragrunt_path: PathBuf,
    /// Never use colour
    #[arg(long, global = true, env = "TG_NO_COLOR", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    pub no_color: bool,
    /// Log to stderr; give it twice to see each request
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

impl Global {
    /// Returns the folder to run in.
    pub fn working_dir(&self) -> &Path {
        unless_empty(self.working_dir.as_ref()).unwrap_or(Path::new("."))
    }

    /// Returns the engine that was named, if any.
    pub fn tf_path(&self) -> Option<&Path> {
        unless_empty(self.tf_path.as_ref())
    }

    /// Puts `--source-map` into the variable from which both we and Terragrunt read it.
    pub fn pass_on_source_map(&self, environment: &mut Environment) {
        let entries = self.source_map.join(",");
        if entries.is_empty() {
            return;
        }
        environment.set("TG_SOURCE_MAP", entries);
    }

    /// Returns the value of each feature flag. The last one given for a name wins.
    pub fn features(&self) -> BTreeMap<String, String> {
        let mut features = BTreeMap::new();
        for flag in &self.feature {
            if let FeatureFlag::Set { name, value } = flag {
                features.insert(name.clone(), value.clone());
            }
        }
        features
    }
}

/// A CI job often sets a variable to nothing, which then counts as not set.
fn unless_empty(path: Option<&OsString>) -> Option<&Path> {
    path.filter(|path| !path.is_empty()).map(Path::new)
}

fn source_map_entry(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains('=') {
        Ok(text.into())
    } else {
        Err("write it as SOURCE=DIR")
    }
}

#[derive(Clone)]
enum FeatureFlag {
    Set {
        name: String,
        value: String,
    },
    /// `TG_FEATURE` is set to nothing.
    Blank,
}

impl FeatureFlag {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text.split_once('=') {
            Some((name, value)) => Ok(Self::Set {
                name: name.trim().into(),
                value: value.into(),
            }),
            None if text.is_empty() => Ok(Self::Blank),
            None => Err("write it as NAME=VALUE"),
        }
    }
}

/// The formats that every report has.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct ParallelismFlag {
    /// Destroy up to this many deleted units at once, where none depends on another
    #[arg(long, value_name = "N", default_value = "1", value_parser = parallelism)]
    pub parallelism: NonZeroUsize,
}

fn parallelism(text: &str) -> Result<NonZeroUsize, String> {
    const MOST: usize = 256;
    let number = text.parse::<NonZeroUsize>().ok();
    let allowed = number.filter(|number| number.get() <= MOST);
    allowed.ok_or_else(|| format!("write a number from 1 to {MOST}"))
}

#[derive(Args)]
pub struct SelectionFlags {
    /// A unit's path, the last segments of it, a state address, or a glob of orphans; repeatable
    #[arg(long = "unit", value_name = "UNIT")]
    pub units: Vec<String>,
    /// A workspace or a glob of them; by default, all of an orphan's and a live unit's default one
    #[arg(long = "workspace", value_name = "NAME", requires = "units")]
    workspaces: Vec<String>,
}

impl SelectionFlags {
    /// Returns what the flags select.
    pub fn selection(&self) -> Selection {
        Selection {
            units: self.units.clone(),
            workspaces: self.workspaces.clone(),
        }
    }
}
