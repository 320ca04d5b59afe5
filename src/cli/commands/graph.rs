//! `tgorphan graph`.

use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::history::History;
use crate::report::model::GraphReport;
use crate::report::{dot, json, mermaid, text};
use clap::{Args, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  tgorphan graph
  tgorphan graph --format dot | dot -Tsvg > units.svg";

#[derive(Clone, Copy, Default, ValueEnum)]
enum GraphFormat {
    #[default]
    #[value(alias = "text")]
    Tree,
    Dot,
    Mermaid,
    Json,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// How to draw it; a tree puts each unit under those that it depends on
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,
}

/// Draws the unit graph. It fails if the working directory has no units, live or former.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let terminal = context.terminal;
    let tree = context.tree()?;
    let history = terminal.with_progress("Reading history", |_| History::read(&tree));
    let report = GraphReport::of(&tree, &history);
    if report.nodes.is_empty() {
        return Err(tree.no_units().into());
    }
    match options.format {
        GraphFormat::Tree => terminal.print(&text::graph(&report, terminal.page()))?,
        GraphFormat::Dot => terminal.print_plain(&dot::graph(&report))?,
        GraphFormat::Mermaid => terminal.print_plain(&mermaid::graph(&report))?,
        GraphFormat::Json => terminal.print_plain(&json::graph(&report))?,
    }
    Ok(Exit::Done)
}
