//! What the commands that change something have in common.

use super::context::Context;
use super::exit::{Ending, Exit};
use super::flags::Format;
use super::terminal::Terminal;
use crate::apply::{Record, Run, Sequence, Stop};
use crate::plan::guards::{Allowances, Guard};
use crate::plan::{self, Approval, Command, Narrowing, Request};
use crate::report::model::ChangeReport;
use crate::report::{json, text};
use crate::scan::OtherBranches;
use crate::scan::Scope;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args};
use std::collections::BTreeMap;

/// Sets up a command's `--allow`. Its help lists only the guards that can stand for the command,
/// but it takes any, so that a script can pass one list to every command.
pub fn allow_flag(command: Command) -> impl FnOnce(Arg) -> Arg {
    let listed = command.allowable_guards();
    let value = |guard: Guard| PossibleValue::new(guard.name()).hide(!listed.contains(&guard));
    let names = PossibleValuesParser::new(Guard::allowable().map(value));
    let parser = names.try_map(|name| name.parse::<Guard>());
    move |flag| flag.value_parser(parser).hide(listed.is_empty())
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
    #[arg(long, value_name = "GUARD", value_delimiter = ',')]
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

/// The flags that take some targets out of a change.
#[derive(Args, Default)]
pub struct BulkFlags {
    /// Take only orphans whose address was owned at the merge base with this branch or commit
    #[arg(long, value_name = "REF", conflicts_with = "units")]
    pub base: Option<String>,
    /// Pass by the states that a guard refuses, name them, and change the rest
    #[arg(long)]
    pub skip_refused: bool,
}

/// Scans, plans a request, carries the plan out, and prints what was done.
pub fn change(
    context: &Context<'_>,
    flags: &ChangeFlags,
    bulk: &BulkFlags,
    request: &Request,
) -> Ending {
    let terminal = context.terminal;
    let stores = context.writable_stores()?;
    let scope = Scope {
        other_branches: OtherBranches::AsTheyAre,
        breadth: request.breadth(),
        base: bulk.base.as_deref(),
    };
    let scan = context.scan(stores.readable(), scope)?;
    let mut left_locks = match request {
        Request::Unlock { .. } | Request::UnlockRun(_) => Vec::new(),
        _ => plan::left_locks(&scan, stores.readable()),
    };

    let echo = |line: &str| terminal.echo(line);
    let sequence = Sequence {
        scan: &scan,
        stores: &stores,
        tools: &context.tools(&echo),
        console: terminal,
        run: if flags.dry_run { Run::Dry } else { Run::Real },
        approval: flags.approval(),
        allowances: &flags.allowances(),
        backup_ids: &BTreeMap::new(),
    };
    let ending = plan_and_run(terminal, &sequence, bulk, request);

    // After a crash, the same command may find nothing left to do, and so meet no lock.
    if let Err(Stop::Refused(objections)) = &ending {
        left_locks.retain(|run| !run.is_named_by(objections));
    }
    for run in left_locks {
        terminal.complain(&run.warning());
    }

    let record = ending?;
    let report = ChangeReport::of(&record);
    match flags.format {
        Format::Text => terminal.print(&text::result(&report, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::change(&report))?,
    }
    terminal.complain_of_each(&record.errors);
    Ok(Exit::unless_any(&record.errors))
}

/// With `--skip-refused`, a refusal starts the change again without the targets that it names.
fn plan_and_run(
    terminal: &Terminal,
    sequence: &Sequence<'_>,
    bulk: &BulkFlags,
    request: &Request,
) -> Result<Record, Stop> {
    let mut narrowing = Narrowing::since(sequence.scan, bulk.base.as_deref())?;
    let mut is_first_plan = true;
    loop {
        let plan = terminal.with_progress("Reading the other states", |_| {
            plan::build(
                sequence.scan,
                sequence.stores.readable(),
                request,
                &narrowing,
            )
        })?;
        if std::mem::take(&mut is_first_plan) {
            terminal.complain_of_each(&plan.warnings);
        }
        match sequence.run(plan) {
            Err(Stop::Refused(standing)) if bulk.skip_refused && narrowing.pass_by(&standing) => {}
            ending => return ending,
        }
    }
}
