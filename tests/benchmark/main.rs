//! Speed and memory, as ratios within one run: `cargo bench`, or `cargo bench -- guards` for one part.
//!
//! docs/performance.md has the method and the figures.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod changes;
mod histories;
mod measure;
mod results;
mod scans;
#[allow(dead_code, unused_imports)]
#[path = "../it/support/mod.rs"]
mod support;
mod trees;

use results::Results;

fn main() {
    #[cfg(unix)]
    if let [_, flag, arguments @ ..] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == measure::PEAK_OF
    {
        return measure::print_peak(arguments);
    }
    let mut results = Results::default();
    let parts = [
        ("trees", scans::large_trees as fn(&mut Results)),
        ("guards", scans::guards),
        ("state", scans::large_state),
        ("yaml", scans::shared_yaml),
        ("bucket", scans::crowded_bucket),
        ("histories", histories::long_histories),
        ("edits", histories::edits_to_shared_files),
        ("branches", histories::branches),
        ("conditions", histories::conditional_root),
        ("bulk", changes::bulk),
        ("only", changes::one_instance_of_many),
        ("destroy", changes::destroy),
    ];
    let chosen = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    for (name, measure) in parts {
        if chosen.as_ref().is_none_or(|chosen| chosen == name) {
            measure(&mut results);
        }
    }
    assert_eq!(results.missed, 0, "some goals were missed");
}
