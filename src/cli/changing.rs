//! What the commands that change something have in common.

use super::arguments::Format;
use super::{Context, Ending, Exit};
use crate::base::{Error, ErrorExt};
use crate::change::{Guard, Record, Sequence, Stop};
use crate::report;
use crate::scan::Breadth;
use crate::store::WritableStores;
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

impl ValueEnum for Guard {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALLOWABLE
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Args)]
pub struct Consent {
    /// Lock, check, plan and show the change, then stop
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long)]
    pub auto_approve: bool,
    /// Go on in spite of this guard; repeatable
    #[arg(long, value_enum, value_name = "GUARD", value_delimiter = ',')]
    pub allow: Vec<Guard>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

impl Context<'_> {
    /// Scans, lets `work` make its change through the sequence, and reports.
    pub fn change(
        &self,
        consent: &Consent,
        breadth: Breadth,
        work: impl FnOnce(&Sequence<'_>) -> Result<Record, Stop>,
    ) -> Ending {
        if self.options.mirror.is_some() {
            return Err(Error::msg("a mirror is read-only")
                .with_hint("Leave out --mirror to change the real bucket.")
                .into());
        }
        let (buckets, terminal) = (WritableStores::new(&self.environment)?, self.terminal);
        let scan = self.scan(buckets.readable(), breadth)?;
        let Consent {
            dry_run,
            auto_approve,
            ..
        } = *consent;
        let interrupt = &terminal.interrupt;
        let record = work(&Sequence {
            scan: &scan,
            buckets: &buckets,
            console: terminal,
            interrupt,
            dry_run,
            auto_approve,
            allowed: &consent.allow,
        })?;
        match consent.format {
            Format::Text => terminal.print(&report::change::result(&record, terminal.page()))?,
            Format::Json => terminal.print_plain(&report::json::record(&record))?,
        }
        record
            .failures
            .iter()
            .for_each(|failure| terminal.complain(failure));
        Ok(if record.failures.is_empty() {
            Exit::Done
        } else {
            Exit::Failed
        })
    }
}
