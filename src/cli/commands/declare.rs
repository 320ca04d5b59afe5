//! `tgorphan declare`.

use crate::apply::Console;
use crate::base::text::{count, printable, shell_flag, some_of, without_ci_commands};
use crate::base::time::today;
use crate::base::{Error, Notice, Result};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::terminal::Terminal;
use crate::config::Acknowledged;
use crate::declare::{self, Draft, Removal};
use crate::history::History;
use crate::scan::{self, Breadth, Departure};
use crate::terragrunt::Tree;
use clap::builder::PossibleValue;
use clap::{ArgGroup, Args, ValueEnum};
use jiff::civil::Date;
use miette::{bail, miette};
use std::io;

const EXAMPLES: &str = "\
Examples:
  tgorphan declare --base origin/main
  tgorphan declare --base origin/main --deleted forget
  tgorphan declare --acknowledge --until 2027-03-01 --reason \"older than the check\"
  tgorphan declare --tidy";

impl ValueEnum for Removal {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Destroy, Self::Forget]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let name = match self {
            Self::Destroy => "destroy",
            Self::Forget => "forget",
        };
        Some(name.into())
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("task").required(true).args(["base", "acknowledge", "tidy"])))]
pub struct Options {
    /// Write blocks for the units that were renamed or deleted since the merge base with this
    /// branch or commit; needs no credentials
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// What becomes of the resources of each deleted unit; by default, it asks
    #[arg(long, value_enum, value_name = "WHAT", conflicts_with_all = ["acknowledge", "tidy"])]
    deleted: Option<Removal>,
    /// Write nothing, and exit 2 if a block is missing
    #[arg(long, conflicts_with_all = ["acknowledge", "tidy"])]
    check: bool,
    /// Write an `acknowledged` block for each of today's orphans
    #[arg(long, requires_all = ["until", "reason"])]
    acknowledge: bool,
    /// The day on which those orphans fail the check again, as YYYY-MM-DD
    #[arg(long, value_name = "DATE", value_parser = future_day, conflicts_with_all = ["base", "tidy"])]
    until: Option<Date>,
    /// Why they may wait
    #[arg(long, value_name = "TEXT", value_parser = reason, conflicts_with_all = ["base", "tidy"])]
    reason: Option<String>,
    /// Take out the blocks that are done
    #[arg(long)]
    tidy: bool,
}

fn future_day(text: &str) -> Result<Date, String> {
    let day = Acknowledged::read_day(text)?;
    if day <= today() {
        return Err("that day has come already".into());
    }
    Ok(day)
}

fn reason(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is empty"),
        reason => Ok(reason.into()),
    }
}

/// Changes the tree's configuration files, and never a bucket.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    Ok(
        match (&options.base, options.until.zip(options.reason.as_ref())) {
            (Some(base), _) => declare_change(context, base, options)?,
            (None, Some((until, reason))) => acknowledge(context, reason, until)?,
            (None, None) => tidy(context)?,
        },
    )
}

fn declare_change(context: &Context<'_>, base: &str, options: &Options) -> Result<Exit> {
    let terminal = context.terminal;
    let tree = context.tree()?;
    let history = terminal.with_progress("Reading history", |_| History::read(&tree));
    let forecast = scan::forecast(&tree, &history, base)?;
    context.warn_of_unresolved(&tree, &[]);
    if !forecast.handovers.is_empty() {
        terminal.complain(&declare::on_handovers(&tree, &forecast.handovers));
    }
    let is_deletion = |it: &Departure<'_>| it.former.successor.is_none();
    let is_flag_unused = options.deleted.is_some() && !forecast.departures.iter().any(is_deletion);
    let is_certain = |departure: &&Departure<'_>| {
        // Whoever passes `--deleted` thinks that a unit was deleted, and this may be the one.
        let may_be_meant = is_flag_unused && departure.difference.is_some();
        departure.heirs.is_empty() && !may_be_meant
    };
    let (certain, doubtful): (Vec<_>, Vec<_>) = forecast.departures.iter().partition(is_certain);
    for departure in &forecast.departures {
        if !departure.heirs.is_empty() {
            terminal.complain(&declare::on_heirs(&tree, departure));
        } else if let Some(warning) = declare::on_difference(departure) {
            terminal.complain(&warning);
        }
    }
    if let Some(warning) = declare::on_unlisted(&forecast.unlisted) {
        terminal.complain(&warning);
    }
    if forecast.departures.is_empty() && forecast.unlisted.is_empty() {
        say(terminal, "No block is missing.\n")?;
        return Ok(Exit::Done);
    }
    if options.check {
        if !forecast.departures.is_empty() {
            say(terminal, &list_missing(&forecast.departures, base))?;
        }
        return Ok(Exit::Orphans);
    }

    let (deleted, renamed): (Vec<_>, Vec<_>) = certain.into_iter().partition(|it| is_deletion(it));
    let removals = choose_removals(terminal, &deleted, options.deleted)?;
    let deleted: Vec<_> = deleted.into_iter().zip(removals).collect();
    let drafts = declare::compose(&tree, &history.formers, base, &renamed, &deleted);
    write(terminal, &tree, &drafts)?;
    if is_flag_unused && !renamed.is_empty() {
        let paths = paths_of(&renamed);
        let message = format!("--deleted was not used, because {paths} counts as renamed");
        terminal.complain(&Notice::warning(message));
    }
    if !doubtful.is_empty() {
        bail!("no block was written for {}", paths_of(&doubtful));
    }
    if !forecast.unlisted.is_empty() {
        bail!("no block was written for the environments that are no longer listed");
    }
    Ok(Exit::Done)
}

fn list_missing(departures: &[Departure<'_>], base: &str) -> String {
    let mut text = String::new();
    for Departure { former, .. } in departures {
        let path = &former.unit.path;
        let event = match &former.successor {
            Some(to) if to == path => "has another state address".into(),
            Some(to) => format!("was renamed to {}", printable(to)),
            None => "was deleted".into(),
        };
        text += &format!("{} {event}, and has no block.\n", printable(path));
    }
    let base = shell_flag("--base", base);
    format!("{text}Run `tgorphan declare {base}`.\n")
}

/// Returns what is to become of each deleted unit. There is no default, so without `--deleted` and
/// without a terminal it fails.
fn choose_removals(
    terminal: &Terminal,
    deleted: &[&Departure<'_>],
    for_all: Option<Removal>,
) -> Result<Vec<Removal>> {
    let unanswered = || {
        miette!(
            help = "Pass `--deleted destroy` to destroy the resources after the merge, or \
                `--deleted forget` to leave them running. Nothing was written.",
            "say what becomes of the resources of {}",
            paths_of(deleted)
        )
    };
    let choose = |departure: &&Departure<'_>| {
        let answer = || terminal.can_ask().then(|| ask(terminal, departure))?;
        for_all.or_else(answer).ok_or_else(unanswered)
    };
    deleted.iter().map(choose).collect()
}

/// Asks until the answer is one of the two words, and returns `None` if the input ends first.
fn ask(terminal: &Terminal, departure: &Departure<'_>) -> Option<Removal> {
    terminal.tell(&format!(
        "{} was deleted. Its resources can be destroyed after the merge, or be forgotten and left \
         running.\n",
        printable(&departure.former.unit.path)
    ));
    loop {
        terminal.tell("Type destroy or forget: ");
        let answer = io::stdin().lines().next()?.ok()?;
        if let Ok(removal) = Removal::from_str(answer.trim(), false) {
            return Some(removal);
        }
    }
}

fn paths_of(departures: &[&Departure<'_>]) -> String {
    some_of(departures.iter().map(|it| &it.former.unit.path), 5)
}

fn acknowledge(context: &Context<'_>, reason: &str, until: Date) -> Result<Exit> {
    let scan = context.scan(&context.stores()?, Breadth::Focused)?;
    if let Some(error) = scan.errors.first() {
        return Err(Error::new(error.clone()).wrap_err("cannot find all of today's orphans"));
    }
    context.warn_of_unresolved(&scan.tree, &scan.findings);
    let drafts = declare::acknowledgements(&scan, reason, until);
    if drafts.is_empty() {
        say(context.terminal, "No orphan is left to acknowledge.\n")?;
    }
    write(context.terminal, &scan.tree, &drafts)?;
    Ok(Exit::Done)
}

fn tidy(context: &Context<'_>) -> Result<Exit> {
    let terminal = context.terminal;
    let stores = context.stores()?;
    let (mut tree, warning) =
        context.tree_with_aws_caller(context.options.working_dir(), &stores)?;
    if tree.settings.blocks.is_empty() {
        say(terminal, "There are no blocks.\n")?;
        return Ok(Exit::Done);
    }
    terminal.complain_of_each(&warning);
    let scan = terminal.with_progress("Reading history", |progress| {
        context.render_if_asked(&mut tree, progress)?;
        scan::gather_despite_mistakes(tree, &stores, Breadth::Focused.into(), progress)
    })?;
    let done = declare::blocks_that_are_done(&scan, &stores)?;
    declare::take_out(&scan.tree.root, &done)?;

    let mut text = String::new();
    for block in &done {
        let written = &block.file_text()[block.span()];
        text += &format!("Took out the block at {block}:\n\n{written}\n\n");
    }
    let left = scan.tree.settings.blocks.origins().count() - done.len();
    let summary = format!(
        "Took out {}, and left {left}.\n",
        count(done.len(), "block")
    );
    say(terminal, &(text + &summary))?;
    for mistake in &scan.mistakes {
        if !done.iter().any(|block| mistake.involves(block)) {
            terminal.complain(&mistake.that_outlasts_tidying());
        }
    }
    Ok(Exit::Done)
}

/// Appends blocks to their files, and shows them.
fn write(terminal: &Terminal, tree: &Tree, drafts: &[Draft]) -> Result<()> {
    declare::append(&tree.root, drafts)?;
    let mut parts = Vec::new();
    for in_one_file in drafts.chunk_by(|one, other| one.file == other.file) {
        parts.push(format!("Added to {}:\n", printable(&in_one_file[0].file)));
        parts.extend(in_one_file.iter().map(|draft| draft.text.clone()));
    }
    say(terminal, &parts.join("\n"))
}

/// Prints text that holds names from the tree or from a bucket.
fn say(terminal: &Terminal, text: &str) -> Result<()> {
    let lines: String = text
        .lines()
        .map(|it| format!("{}\n", printable(it)))
        .collect();
    terminal.print_plain(&without_ci_commands(&lines))
}
