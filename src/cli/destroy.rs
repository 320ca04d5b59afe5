use super::arguments::{Selection, selector};
use super::changing::Consent;
use super::{Context, Ending};
use crate::change::{Destroy, DestroyRequest, Source};
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use crate::tfstate::Selector;
use clap::builder::PossibleValue;
use clap::{ArgGroup, Args, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  tgorphan destroy --unit ccc-node-pool
  tgorphan destroy --unit shop --keep google_sql_database_instance.main
  tgorphan destroy --unit vms --only 'google_compute_instance.vm[1]'
  tgorphan destroy --orphans --dry-run";

impl ValueEnum for Source {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Config, Self::State]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(
            if *self == Self::Config {
                "config"
            } else {
                "state"
            }
            .into(),
        )
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("targets").required(true).args(["units", "orphans"])))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Every orphan whose action is destroy or prune, unless the remote's default branch still declares it
    #[arg(long, conflicts_with_all = ["only", "workspaces"])]
    orphans: bool,
    /// Leave this resource, instance or module running, with all that it depends on; repeatable
    #[arg(long, value_name = "ADDR", value_parser = selector)]
    keep: Vec<Selector>,
    /// Destroy only this, and the instances that depend on it; `*` is a wildcard; repeatable
    #[arg(long, value_name = "ADDR", value_parser = selector)]
    only: Vec<Selector>,
    /// Plan with Terragrunt and the unit's configuration (the default), or from the state in a generated root
    #[arg(long, value_enum, value_name = "SOURCE")]
    from: Option<Source>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let Selection { units, workspaces } = &options.selection;
    let request = DestroyRequest {
        keep: options.keep.clone(),
        only: options.only.clone(),
        from: options.from,
        forget: false,
        auto_approve: options.consent.auto_approve,
        allowed: options.consent.allow.clone(),
    };
    let echo = |line: &str| context.terminal.echo(line);
    let tools = context.tools(&echo);
    context.change(&options.consent, Breadth::WholeTree, |sequence| {
        let (scan, buckets) = (sequence.scan, sequence.buckets.readable());
        let choices = (!options.orphans)
            .then(|| Names::new(scan).select(units, workspaces, Prefer::Neither))
            .transpose()?;
        let destroy = context
            .terminal
            .with_progress("Reading the other states", |_| {
                Destroy::new(scan, buckets, &tools, &request, choices)
            })?;
        let mut record = sequence.run(destroy)?;
        record
            .failures
            .extend(scan.missed().filter(|_| options.orphans));
        Ok(record)
    })
}
