//! `tgorphan declare`.

use crate::cli::context::Context;
use crate::cli::exit::Ending;
use clap::Args;

#[derive(Args)]
pub struct Options {}

pub fn run(_context: &Context<'_>, _options: &Options) -> Ending {
    Err(miette::miette!("`declare` is not built yet").into())
}
