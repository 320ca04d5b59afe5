//! The commands, and the flags that several of them share.

use super::{
    check, destroy, forget, graph, move_states, plan, prune, restore, show, units, unlock,
};
use crate::tfstate::Selector;
use clap::builder::FalseyValueParser;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  tgorphan plan                          What is orphaned, and what to do about it
  tgorphan check --base origin/main      Fail if this branch orphans a state
  tgorphan move --unit old --to new      Repair a rename
  tgorphan destroy --unit ccc-node-pool  Take down a deleted unit

Exit codes: 0 done, 1 failed, 2 check found orphans, 3 a guard refused.";

/// Finds the remote states that no Terragrunt unit owns any more, and takes them down safely.
#[derive(Parser)]
#[command(name = "tgorphan", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report orphaned states, each with its evidence and the command that settles it
    Plan(plan::Options),
    /// Scan as plan does, and exit 2 if there are orphans
    Check(check::Options),
    /// List every unit and its state address; needs no credentials
    Units(units::Options),
    /// Draw the unit graph, with former units marked; needs no credentials
    Graph(graph::Options),
    /// Show one state in depth, and the guards that would stop a destroy
    Show(show::Options),
    /// Destroy a unit's resources, then remove its emptied state
    Destroy(destroy::Options),
    /// Give an orphan's states to a live unit
    Move(move_states::Options),
    /// Stop tracking an orphan, or some resources of any unit, and leave them running
    Forget(forget::Options),
    /// Remove empty orphaned states
    Prune(prune::Options),
    /// List backups, or put one back
    Restore(restore::Options),
    /// Remove one lock, by its ID
    Unlock(unlock::Options),
    /// Print a script of shell completions
    #[command(
        after_help = "Example:\n  tgorphan completions bash > ~/.local/share/bash-completion/completions/tgorphan"
    )]
    Completions { shell: clap_complete::Shell },
}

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
    pub working_dir: Option<OsPath>,
    /// Set a Terragrunt feature flag
    #[arg(long, global = true, value_name = "NAME=VALUE", env = "TG_FEATURE", hide_env_values = true, value_delimiter = ',', value_parser = feature)]
    pub feature: Vec<Option<(String, String)>>,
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
    pub tf_path: Option<OsPath>,
    /// The Terragrunt to run
    #[arg(
        long,
        global = true,
        value_name = "PROGRAM",
        default_value = "terragrunt"
    )]
    pub terragrunt_path: PathBuf,
    /// Never use colour
    #[arg(long, global = true, env = "TG_NO_COLOR", hide_env_values = true, value_parser = FalseyValueParser::new())]
    pub no_color: bool,
    /// Log to stderr; give it twice to see each request
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

/// Unlike a `PathBuf`, it may be empty, as a variable in a CI job often is.
pub type OsPath = std::ffi::OsString;

fn feature(text: &str) -> Result<Option<(String, String)>, &'static str> {
    match text.split_once('=') {
        Some((name, value)) => Ok(Some((name.trim().into(), value.into()))),
        None if text.is_empty() => Ok(None),
        None => Err("write it as NAME=VALUE"),
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct Selection {
    /// A unit's path, the last segments of it, a state address, or a glob of orphans; repeatable
    #[arg(long = "unit", value_name = "UNIT")]
    pub units: Vec<String>,
    /// A workspace or a glob of them; by default, all of an orphan's and a live unit's default one
    #[arg(long = "workspace", value_name = "NAME", requires = "units")]
    pub workspaces: Vec<String>,
}

pub fn selector(text: &str) -> Result<Selector, regex::Error> {
    Selector::new(text)
}
