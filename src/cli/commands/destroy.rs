//! `tgorphan destroy`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::{ParallelismFlag, SelectionFlags};
use crate::plan::{Command, DestroyRequest, PlanSource, Request, Targets};
use crate::tfstate::Selector;
use clap::builder::PossibleValue;
use clap::{ArgGroup, Args, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  tgorphan destroy --unit ccc-node-pool
  tgorphan destroy --unit shop --keep google_sql_database_instance.main
  tgorphan destroy --unit vms --only 'google_compute_instance.vm[1]'
  tgorphan destroy --orphans --dry-run
  tgorphan destroy --orphans --parallelism 4
  tgorphan destroy --orphans --base HEAD~1 --skip-refused";

impl ValueEnum for PlanSource {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Config, Self::State]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name = match self {
            Self::Config => "config",
            Self::State => "state",
        };
        Some(name.into())
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("targets").required(true).args(["units", "orphans"])))]
#[command(mut_arg("allow", allow_flag(Command::Destroy)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Every orphan whose action is destroy or prune, and whose removal has reached the trunk
    #[arg(long, conflicts_with_all = ["only", "workspaces"])]
    orphans: bool,
    /// Leave this resource, instance or module running, with all that it depends on; repeatable
    #[arg(long, value_name = "ADDR", value_parser = Selector::new)]
    keep: Vec<Selector>,
    /// Destroy only this, and the instances that depend on it; `*` is a wildcard; repeatable
    #[arg(long, value_name = "ADDR", value_parser = Selector::new)]
    only: Vec<Selector>,
    /// Plan with Terragrunt and the unit's configuration (the default), or from the state in a
    /// generated root
    #[arg(long, value_enum, value_name = "SOURCE")]
    from: Option<PlanSource>,
    #[command(flatten)]
    parallelism: ParallelismFlag,
    #[command(flatten)]
    bulk: BulkFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Destroys the selected units' resources, or those of every orphan that is safe to take.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let targets = if options.orphans {
        Targets::Orphans
    } else {
        Targets::Selected(options.selection.selection())
    };
    let request = DestroyRequest {
        targets,
        keep: options.keep.clone(),
        only: options.only.clone(),
        from: options.from,
        approval: options.change.approval(),
        allowances: options.change.allowances(),
    };
    change(
        &context.with_parallelism(&options.parallelism),
        &options.change,
        &options.bulk,
        &Request::Destroy(request),
    )
}
