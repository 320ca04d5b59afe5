//! Annotations for GitHub Actions. It shows only ten of each level, so the worst come first.

use super::model::{Action, BlockEntry, FindingEntry, ScanReport, StatusKind, effect_of};
use crate::base::text::printable;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

const MOST_ERRORS: usize = 10;
const MOST_RESOURCES: usize = 4;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Notice,
}

/// One workflow command. Its texts are raw, and are escaped when it is displayed.
struct Annotation<'a> {
    level: Level,
    title: String,
    file: Option<&'a str>,
    line: usize,
    message: Vec<String>,
}

impl Annotation<'_> {
    /// Makes an annotation that belongs to no file.
    fn new(level: Level, title: impl Into<String>, message: Vec<String>) -> Self {
        Self {
            level,
            title: title.into(),
            file: None,
            line: 1,
            message,
        }
    }
}

impl Display for Annotation<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "::{} ", self.level)?;
        if let Some(file) = self.file {
            write!(
                formatter,
                "file={},line={},",
                escape_property(file),
                self.line
            )?;
        }
        let lines = self.message.iter().filter(|line| !line.is_empty());
        let lines: Vec<String> = lines.map(|line| escape_data(line)).collect();
        writeln!(
            formatter,
            "title={}::{}",
            escape_property(&self.title),
            lines.join("%0A")
        )
    }
}

fn escape_data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Draws one annotation for each thing that a scan found, and then its verdict.
pub fn scan(report: &ScanReport) -> String {
    let mut annotations = Vec::new();
    // All that failed is one annotation, so that errors cannot crowd out the orphans.
    if let Some(why) = report.incompleteness() {
        let mut message = vec![why];
        message.extend(
            report
                .errors
                .iter()
                .take(MOST_ERRORS)
                .map(|error| error.text.clone()),
        );
        annotations.push(Annotation::new(Level::Error, "Incomplete scan", message));
    }
    for misplaced in &report.misplaced {
        let message = vec![misplaced.reason.clone()];
        annotations.push(Annotation::new(Level::Error, "Misplaced state", message));
    }
    annotations.extend(report.blocks().iter().map(on_block));
    let advice = report.advice_to_declare();
    for orphan in report.listed_orphans() {
        let mut annotation = on_orphan(orphan);
        if orphan.counts == Some(true) {
            annotation.message.extend(advice.clone());
        }
        annotations.push(annotation);
    }
    if let Some(older) = report.older_orphans() {
        annotations.push(Annotation::new(Level::Notice, "Older orphans", vec![older]));
    }
    for collision in &report.collisions {
        let message = format!("{} share {}", collision.units.join(", "), collision.address);
        annotations.push(Annotation {
            file: collision.first_file.as_deref(),
            ..Annotation::new(Level::Warning, "Units share a state", vec![message])
        });
    }
    for finding in &report.findings {
        if finding.status == StatusKind::Uncertain {
            let message = vec![finding.address.clone(), finding.reason.clone()];
            annotations.push(Annotation::new(Level::Warning, "Uncertain state", message));
        }
    }
    annotations.extend(on_unresolved_units(report));
    for note in &report.notes {
        annotations.push(Annotation::new(
            Level::Notice,
            "tgorphan",
            vec![note.text.clone()],
        ));
    }
    let text: String = annotations.iter().map(ToString::to_string).collect();
    text + &report.verdict() + "\n"
}

fn on_block(block: &BlockEntry) -> Annotation<'_> {
    let level = match block.counts() {
        Some(true) => Level::Error,
        _ if block.is_stopped() => Level::Warning,
        _ => Level::Notice,
    };
    let change = &block.change;
    let mut message = Vec::new();
    for refusal in change.refused.iter().take(MOST_ERRORS) {
        message.push(format!(
            "{}: {} {}",
            refusal.guard, refusal.reason, refusal.remedy
        ));
    }
    message.extend(change.errors.iter().chain(&change.notes).cloned());
    if let Some(effect) = effect_of(std::slice::from_ref(block)) {
        message.push(format!("`tgorphan apply` will {effect}."));
    }
    if !block.allow.is_empty() {
        message.push(format!("The block lifts {}.", block.allow.join(", ")));
    }
    let verb = if block.is_stopped() { "Cannot" } else { "Will" };
    Annotation {
        file: Some(&block.place.file),
        line: block.place.line,
        ..Annotation::new(level, format!("{verb} {}", block.request()), message)
    }
}

fn on_orphan(orphan: &FindingEntry) -> Annotation<'_> {
    let is_mild = match orphan.counts {
        Some(counts) => !counts,
        None => orphan.action == Action::Prune,
    };
    let level = if is_mild {
        Level::Warning
    } else {
        Level::Error
    };
    let message = vec![
        format!("{}: {}", orphan.address, orphan.what_happened),
        orphan.leads().join("; "),
        orphan.resource_summary(MOST_RESOURCES).join(", "),
        orphan.explanation(),
        orphan.what_is_kept(MOST_RESOURCES).unwrap_or_default(),
        orphan.command.clone().unwrap_or_default(),
    ];
    Annotation {
        file: orphan.successor_file.as_deref(),
        ..Annotation::new(level, format!("Orphaned state of {}", orphan.name), message)
    }
}

/// Many units often share one cause, which is annotated only for the first.
fn on_unresolved_units(report: &ScanReport) -> Vec<Annotation<'_>> {
    let mut causes = BTreeSet::new();
    let mut annotations = Vec::new();
    for unresolved in &report.unresolved {
        if unresolved.is_idle_template || !causes.insert(&unresolved.reason) {
            continue;
        }
        let title = format!("Unresolved unit {}", unresolved.unit);
        let mut annotation =
            Annotation::new(Level::Warning, title, vec![unresolved.reason.clone()]);
        if let Some(place) = &unresolved.place {
            annotation.file = Some(&place.file);
            annotation.line = place.line;
        }
        annotations.push(annotation);
    }
    annotations
}
