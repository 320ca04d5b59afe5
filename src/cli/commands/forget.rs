//! `tgorphan forget`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::Ending;
use crate::cli::flags::SelectionFlags;
use crate::plan::{Command, Request};
use crate::tfstate::Selector;
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan forget --unit old-dns
  tgorphan forget --unit repos --workspace '*' --only github_repository.archived";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("units", |unit| unit.required(true)))]
#[command(mut_arg("allow", allow_flag(Command::Forget)))]
pub struct Options {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Forget only this resource, instance or module, in a live unit too; `*` is a wildcard;
    /// repeatable
    #[arg(long, value_name = "ADDR", value_parser = Selector::new)]
    only: Vec<Selector>,
    /// Pass by the states that a guard refuses, name them, and change the rest
    #[arg(long)]
    skip_refused: bool,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Forgets whole orphans, or with `--only`, some instances of any unit.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let selection = options.selection.selection();
    let request = if options.only.is_empty() {
        Request::Forget(selection)
    } else {
        Request::ForgetOnly {
            selection,
            only: options.only.clone(),
        }
    };
    let bulk = BulkFlags {
        base: None,
        skip_refused: options.skip_refused,
    };
    change(context, &options.change, &bulk, &request)
}
