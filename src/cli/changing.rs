//! What the commands that change something have in common.

use super::context::Context;
use super::exit::{Ending, Exit};
use super::flags::Format;
use crate::apply::{Run, Sequence};
use crate::plan::guards::{Allowances, Guard};
use crate::plan::{self, Approval, Request};
use crate::report::model::ChangeReport;
use crate::report::{json, text};
use crate::store::WritableStores;
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use miette::miette;
use std::sync::LazyLock;

impl ValueEnum for Guard {
    fn value_variants<'a>() -> &'a [Self] {
        static ALLOWABLE: LazyLock<Vec<Guard>> = LazyLock::new(|| Guard::allowable().collect());
        &ALLOWABLE
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Args)]
pub struct ChangeFlags {
    /// Lock, check, plan and show the change, then stop
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long)]
    auto_approve: bool,
    /// Go on in spite of this guard; repeatable
    #[arg(long, value_enum, value_name = "GUARD", value_delimiter = ',')]
    allow: Vec<Guard>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

impl ChangeFlags {
    /// Returns who is to say yes.
    pub fn approval(&self) -> Approval {
        if self.auto_approve {
            Approval::Automatic
        } else {
            Approval::Asked
        }
    }

    /// Returns the guards that are lifted.
    pub fn allowances(&self) -> Allowances {
        Allowances::new(&self.allow)
    }
}

/// Scans, plans a request, carries the plan out, and prints what was done.
pub fn change(context: &Context<'_>, flags: &ChangeFlags, request: &Request) -> Ending {
    if context.options.mirror.is_some() {
        let hint = "Leave out --mirror to change the real bucket.";
        return Err(miette!(help = hint, "a mirror is read-only").into());
    }
    let terminal = context.terminal;
    let stores = WritableStores::new(&context.environment, &terminal.interrupt)?;
    let scan = context.scan(stores.readable(), request.breadth())?;
    let plan = terminal.with_progress("Reading the other states", |_| {
        plan::build(&scan, stores.readable(), request)
    })?;

    terminal.complain_of_each(&plan.warnings);

    let echo = |line: &str| terminal.echo(line);
    let sequence = Sequence {
        scan: &scan,
        stores: &stores,
        tools: &context.tools(&echo),
        console: terminal,
        run: if flags.dry_run { Run::Dry } else { Run::Real },
        approval: flags.approval(),
        allowances: &flags.allowances(),
    };
    let record = sequence.run(plan)?;

    let report = ChangeReport::of(&record);
    match flags.format {
        Format::Text => terminal.print(&text::result(&report, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::change(&report))?,
    }
    terminal.complain_of_each(&record.errors);
    Ok(Exit::unless_any(&record.errors))
}
