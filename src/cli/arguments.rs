//! The commands.

use super::commands::{
    apply, check, declare, destroy, forget, graph, move_states, plan, preflight, prune, restore,
    show, units, unlock,
};
use super::flags::Global;
use clap::{Parser, Subcommand};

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

// The comments on the variants are their help texts.
#[derive(Subcommand)]
pub enum Command {
    /// Report orphaned states, each with its evidence and the command that settles it
    Plan(plan::Options),
    /// Scan as plan does, and exit 2 if there are orphans
    Check(check::Options),
    /// Write down what should become of the states that a change orphans
    Declare(declare::Options),
    /// Carry out the moved and removed blocks, once they are merged
    Apply(apply::Options),
    /// Refuse if this unit would start from nothing while its state lies elsewhere
    Preflight(preflight::Options),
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
    /// List backups, or undo a change by putting its backup back
    Restore(restore::Options),
    /// Remove one lock by its ID, or all the locks of a crashed run
    Unlock(unlock::Options),
    /// Print a script of shell completions
    #[command(
        after_help = "Example:\n  tgorphan completions bash > ~/.local/share/bash-completion/completions/tgorphan"
    )]
    Completions { shell: clap_complete::Shell },
}
