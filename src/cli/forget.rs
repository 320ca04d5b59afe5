use super::arguments::{Selection, selector};
use super::changing::Consent;
use super::{Context, Ending};
use crate::change::{Destroy, DestroyRequest, Forget};
use crate::scan::Breadth;
use crate::select::{Names, Prefer};
use crate::tfstate::Selector;
use clap::Args;

const EXAMPLES: &str = "\
Examples:
  tgorphan forget --unit old-dns
  tgorphan forget --unit repos --workspace '*' --only github_repository.archived";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("units", |unit| unit.required(true)))]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Forget only this resource, instance or module, in a live unit too; `*` is a wildcard; repeatable
    #[arg(long, value_name = "ADDR", value_parser = selector)]
    only: Vec<Selector>,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let Selection { units, workspaces } = &options.selection;
    context.change(&options.consent, Breadth::Focused, |sequence| {
        let (scan, buckets) = (sequence.scan, sequence.buckets.readable());
        if options.only.is_empty() {
            return sequence.run(Forget::new(
                scan,
                buckets,
                &Names::new(scan).select(units, workspaces, Prefer::Neither)?,
            )?);
        }
        let choices = Names::new(scan).select(units, workspaces, Prefer::GlobsTakeAll)?;
        let request = DestroyRequest {
            only: options.only.clone(),
            forget: true,
            allowed: options.consent.allow.clone(),
            ..DestroyRequest::default()
        };
        let echo = |line: &str| context.terminal.echo(line);
        sequence.run(Destroy::new(
            scan,
            buckets,
            &context.tools(&echo),
            &request,
            Some(choices),
        )?)
    })
}
