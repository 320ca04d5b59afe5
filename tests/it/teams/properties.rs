//! The three properties, held over a seeded sample of histories.
//!
//! docs/simulation.md lists the environment variables that choose the sample and the binary.

use super::operations::{Script, script};
use super::tally::Tally;
use super::team::Team;
use super::trial::{Fault, Trial, Verdict};
use super::truth::Truth;
use crate::support::{BINARY, Scene};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use rayon::prelude::*;
use std::env;
use tempfile::TempDir;

const HISTORIES_IN_SAMPLE: u64 = 60;
const PERCENT_OF_DELETIONS_TO_DESTROY: usize = 95;

#[test]
fn the_advice_agrees_with_what_the_teams_did() {
    let trial = Trial {
        scene: Scene::bare(),
        binary: env::var("TGORPHAN_TEAMS_BINARY").unwrap_or(BINARY.into()),
    };
    let first_seed = number_in("TGORPHAN_TEAMS_SEED").unwrap_or(0);
    let histories = number_in("TGORPHAN_TEAMS_HISTORIES").unwrap_or(HISTORIES_IN_SAMPLE);
    let seeds = (first_seed..first_seed + histories).into_par_iter();
    let verdicts = seeds.flat_map_iter(|seed| {
        let script = script().new_tree(&mut runner(seed)).unwrap().current();
        let verdicts = verdicts_on(&trial, &script).into_iter();
        verdicts.map(move |verdict| (seed, verdict))
    });
    let tally = Tally(verdicts.collect());
    show(&tally);

    for fault in [Fault::OwnedStateIsOrphan, Fault::LivingUnitIsDestroyed] {
        if let Some(&seed) = tally.seeds_with(fault).first() {
            panic!("{}", shortest_story(&trial, seed, fault));
        }
    }
    let held_up = tally.seeds_with(Fault::PlainDeletionIsHeldUp);
    let deletions = tally.count(Truth::PlainDeletion);
    assert!(
        100 * (deletions - held_up.len()) >= PERCENT_OF_DELETIONS_TO_DESTROY * deletions,
        "{} of {deletions} plain deletions are held up. {}",
        held_up.len(),
        shortest_story(&trial, held_up[0], Fault::PlainDeletionIsHeldUp)
    );

    // A property holds trivially if the generator stops making its kind of state.
    if histories >= HISTORIES_IN_SAMPLE {
        for truth in [Truth::Owned, Truth::LivesOn, Truth::PlainDeletion] {
            assert!(
                tally.count(truth) as u64 > histories / 2,
                "too few are {truth:?}"
            );
        }
    }
}

#[expect(
    clippy::print_stdout,
    reason = "the figures of a run are read with --nocapture"
)]
fn show(tally: &Tally) {
    println!("{tally}");
}

fn number_in(variable: &str) -> Option<u64> {
    Some(env::var(variable).ok()?.parse().expect(variable))
}

/// Each history has a runner of its own, so that its seed alone brings it back.
fn runner(seed: u64) -> TestRunner {
    TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    })
}

fn verdicts_on(trial: &Trial, script: &Script) -> Vec<Verdict> {
    trial.verdicts(&Team::after(script), TempDir::new().unwrap().path())
}

/// Shrinks a history while it keeps the fault, leaves it on the disk, and tells what happened.
fn shortest_story(trial: &Trial, seed: u64, fault: Fault) -> String {
    let has_fault = |verdict: &Verdict| verdict.fault() == Some(fault);
    let mut runner = runner(seed);
    let history = script().new_tree(&mut runner).unwrap();
    let outcome = runner.run_one(history, |script| {
        prop_assert!(!verdicts_on(trial, &script).iter().any(has_fault));
        Ok(())
    });
    let Err(TestError::Fail(_, shortest)) = outcome else {
        return format!("Seed {seed} gave {fault:?}, but not when it was run again.");
    };

    let team = Team::after(&shortest);
    let folder = TempDir::new().unwrap().keep();
    let verdicts = trial.verdicts(&team, &folder);
    let verdict = verdicts.into_iter().find(has_fault).unwrap();
    format!(
        "Seed {seed} gives {fault:?}. Its shortest form is in {}:\n{}\n{verdict}",
        folder.display(),
        team.story.join("\n")
    )
}
