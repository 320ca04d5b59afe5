//! What `plan` and `check` have in common.

use super::context::Context;
use crate::base::{Notice, Result};
use crate::plan::left_locks;
use crate::report::model::{GraphReport, ScanReport};
use crate::report::text::Length;
use crate::report::{github, html, json, markdown, text};
use crate::scan::Scan;
use crate::store::Stores;
use clap::{Args, ValueEnum};
use miette::{IntoDiagnostic, WrapErr};
use std::fs::File;
use std::io::Write;
use std::path::Path;

/// How many of a scan's errors are printed in full. The JSON has them all.
const MOST_ERRORS: usize = 20;

/// The formats of a scan's report.
#[derive(Clone, Copy, Default, ValueEnum)]
enum ScanFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Github,
    Html,
}

/// The flags that say how a scan is printed.
#[derive(Args)]
pub struct ScanOutput {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ScanFormat,
    /// Give each orphan's evidence and command, however many there are
    #[arg(long)]
    details: bool,
}

/// Notes in a scan the locks that a crashed run may have left in the working directory.
pub fn with_left_locks(mut scan: Scan, stores: &Stores) -> Scan {
    let runs = left_locks(&scan, stores);
    let warnings: Vec<Notice> = runs.iter().map(|run| run.warning()).collect();
    scan.notes.extend(warnings);
    scan
}

/// Prints a scan's warnings and errors on stderr, and then its report on stdout.
pub fn print_scan(
    context: &Context<'_>,
    scan: &Scan,
    report: &ScanReport,
    output: &ScanOutput,
) -> Result<()> {
    let terminal = context.terminal;
    context.warn_of_unresolved(&scan.tree, &scan.findings);
    terminal.complain_of_each(scan.errors.iter().take(MOST_ERRORS));
    match output.format {
        ScanFormat::Text => {
            let length = if output.details {
                Length::Full
            } else {
                Length::for_report(report)
            };
            terminal.print(&text::scan(report, length, terminal.page()))
        }
        ScanFormat::Html => {
            let graph = GraphReport::of(&scan.tree, &scan.history);
            terminal.print_plain(&html::scan(report, &graph)?)
        }
        ScanFormat::Json => terminal.print_plain(&json::scan(report)),
        ScanFormat::Markdown => terminal.print_plain(&markdown::scan(report)),
        ScanFormat::Github => terminal.print_plain(&github::scan(report)),
    }
}

/// Adds Markdown to the file that `--summary` names.
pub fn append(path: &Path, text: &str) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .into_diagnostic()
        .wrap_err_with(|| format!("cannot write {}", path.display()))
}
