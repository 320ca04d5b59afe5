use super::{Context, Ending, Exit};
use crate::history::History;
use crate::report::{self, graph};
use clap::{Args, ValueEnum};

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
#[command(
    after_help = "Examples:\n  tgorphan graph\n  tgorphan graph --format dot | dot -Tsvg > units.svg"
)]
pub struct Options {
    /// How to draw it; a tree puts each unit under those that it depends on
    #[arg(long, value_enum, default_value_t)]
    format: GraphFormat,
}

pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    let (tree, terminal) = (context.tree()?, context.terminal);
    let history = terminal.with_progress("Reading history", |_| History::read(&tree));
    let nodes = graph::nodes(&tree, &history);
    if nodes.is_empty() {
        return Err(tree.no_units().into());
    }
    match options.format {
        GraphFormat::Tree => terminal.print(&graph::tree(&nodes, terminal.page()))?,
        GraphFormat::Dot => terminal.print_plain(&graph::dot(&nodes))?,
        GraphFormat::Mermaid => terminal.print_plain(&graph::mermaid(&nodes))?,
        GraphFormat::Json => terminal.print_plain(&report::json::graph(&nodes))?,
    }
    Ok(Exit::Done)
}
