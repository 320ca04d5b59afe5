//! `tgorphan restore`.

use crate::cli::changing::{BulkFlags, ChangeFlags, allow_flag, change};
use crate::cli::context::Context;
use crate::cli::exit::{Ending, Exit};
use crate::cli::flags::Format;
use crate::plan::{Command, Request, list_backups};
use crate::report::model::BackupEntry;
use crate::report::{json, text};
use crate::scan::Breadth;
use crate::store::BackupId;
use clap::Args;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tgorphan restore\n  tgorphan restore 20260102T150405Z-forget-3fa91c"
)]
#[command(mut_arg("allow", allow_flag(Command::Restore)))]
pub struct Options {
    /// The backup to put back, with all its states; without it, backups are listed
    id: Option<String>,
    #[command(flatten)]
    change: ChangeFlags,
}

/// Puts one backup back, or with no ID, lists them all.
pub fn run(context: &Context<'_>, options: &Options) -> Ending {
    match &options.id {
        Some(id) => change(
            context,
            &options.change,
            &BulkFlags::default(),
            &Request::Restore(BackupId(id.clone())),
        ),
        None => list(context, options.change.format),
    }
}

fn list(context: &Context<'_>, format: Format) -> Ending {
    let terminal = context.terminal;
    let stores = context.stores()?;
    let scan = context.scan(&stores, Breadth::ListingAlone)?;
    let listing = list_backups(&scan, &stores);
    let backups = BackupEntry::all_of(&listing.backups);
    match format {
        Format::Text => terminal.print(&text::backups(&backups, terminal.page()))?,
        Format::Json => terminal.print_plain(&json::backups(&backups))?,
    }
    terminal.complain_of_each(&listing.errors);
    Ok(Exit::unless_any(&listing.errors))
}
