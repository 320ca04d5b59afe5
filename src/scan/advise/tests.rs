//! Tables of the advice that each kind of evidence leads to.

use super::*;
use crate::history::Likeness;
use crate::scan::classify::classify;
use crate::scan::evidence::HeirState;
use crate::scan::merge::Merge;
use crate::scan::namespace::Placement;
use crate::scan::testing::*;
use crate::terragrunt::{Role, Unit};

/// Advises on an example's states, each of which tracks one resource until `adjust` says more.
fn advise_with(example: &Example, adjust: impl Fn(&mut Evidence)) -> Vec<Advice> {
    example.with_inventory(|inventory| {
        let mut all = Vec::new();
        for (state, status) in classify(inventory, Vec::new) {
            let mut evidence = Evidence::new(state, status, tracking(&["a"]));
            adjust(&mut evidence);
            all.push(evidence);
        }
        advise(inventory, &all)
    })
}

/// Advises on states that each hold `stored`, and whose successors each hold `theirs`.
fn advise_on(example: &Example, stored: &Stored, theirs: Option<&Stored>) -> Vec<Advice> {
    advise_with(example, |evidence| {
        evidence.stored = stored.clone();
        evidence.successor_state = theirs.cloned();
    })
}

/// Makes a tree whose one state was this former unit's, beside the live unit `new`.
fn left_by(former: Former) -> Example {
    Example::new(
        vec![unit("new", "live/new")],
        vec![former],
        &["live/old/default.tfstate"],
    )
}

fn old() -> Unit {
    unit("old", "live/old")
}

/// Spells the advice as its action, then any action that is held back, and the doubts.
fn spelled(advice: &Advice) -> String {
    let mut text = advice.action.name().to_string();
    if advice.undoubted_action != advice.action {
        text += &format!(", not {}:", advice.undoubted_action.name());
        for doubt in &advice.doubts {
            text += &format!(" {:?}", doubt.kind);
        }
    }
    text
}

fn write_on(number: i64, evidence: &mut Evidence) {
    let Stored::Read(fetched) = &mut evidence.stored else {
        panic!("there is no state");
    };
    fetched.object.written = Some(day(number));
}

#[test]
fn each_finding_gets_the_first_action_that_fits() {
    let example = |live, formers| Example::new(vec![live], formers, &["live/old/default.tfstate"]);
    let new = || unit("new", "live/new");
    let deleted = example(new(), vec![deleted(unit("old", "live/old"))]);
    let renamed = example(new(), vec![renamed(unit("old", "live/old"), "new")]);
    let unclaimed = example(new(), vec![]);
    let uncertain = example(unresolved("new", "live/*"), vec![]);
    let holding = |content| stored(State::without_resources(content));
    #[rustfmt::skip]
    let cases = [
        // The status, what the orphan holds, what its successor holds, and the action.
        (&uncertain, tracking(&["a"]), None, Action::None),
        (&deleted, Stored::Absent, None, Action::Unlock),
        (&deleted, unread(), None, Action::Review),
        (&deleted, holding(Content::Empty), None, Action::Prune),
        (&deleted, holding(Content::Encrypted), None, Action::Review),
        (&deleted, holding(Content::Unreadable), None, Action::Review),
        (&deleted, holding(Content::Outputs), None, Action::Forget),
        (&deleted, tracking(&["a"]), None, Action::Destroy),
        (&unclaimed, holding(Content::Empty), None, Action::Prune),
        (&unclaimed, holding(Content::Outputs), None, Action::Review),
        (&unclaimed, tracking(&["a"]), None, Action::Review),
        (&renamed, holding(Content::Empty), Some(Stored::Absent), Action::Prune),
        (&renamed, tracking(&["a"]), Some(Stored::Absent), Action::Move),
        (&renamed, tracking(&["a"]), Some(holding(Content::Empty)), Action::Move),
        (&renamed, holding(Content::Encrypted), Some(Stored::Absent), Action::Move),
        (&renamed, tracking(&["a"]), Some(tracking(&["a", "b"])), Action::Forget),
        (&renamed, tracking(&["a"]), Some(tracking(&["b"])), Action::Destroy),
        (&renamed, tracking(&["a", "b"]), Some(tracking(&["a"])), Action::Review),
        (&renamed, tracking(&["a", "b"]), Some(tracking(&["c"])), Action::Review),
        (&renamed, tracking(&["a"]), Some(holding(Content::Encrypted)), Action::Review),
        (&renamed, tracking(&["a"]), Some(unread()), Action::Review),
        (&renamed, tracking(&["a"]), None, Action::Review),
    ];
    for (row, (example, stored, theirs, expected)) in cases.into_iter().enumerate() {
        let advice = advise_on(example, &stored, theirs.as_ref());
        assert_eq!(advice[0].action, expected, "row {row}");
    }
}

#[test]
fn only_orphans_bound_for_one_workspace_are_warned_of_each_other() {
    let example = Example::new(
        vec![unit("third", "live/third")],
        vec![
            renamed(unit("second", "live/second"), "third"),
            renamed(unit("first", "live/first"), "third"),
        ],
        &[
            "live/first/blue.tfstate",
            "live/first/default.tfstate",
            "live/second/default.tfstate",
        ],
    );
    let warned: Vec<bool> = advise_on(&example, &tracking(&["a"]), Some(&Stored::Absent))
        .iter()
        .map(|advice| advice.reason.contains("Another orphan"))
        .collect();
    assert_eq!(warned, [false, true, true]);
}

#[test]
fn a_deleted_unit_is_destroyed_only_if_no_heir_may_be_waiting() {
    let held_back = "review, not destroy: Renamed";
    let empty = || Some(stored(State::without_resources(Content::Empty)));
    let has = |ids: &[&str]| Some(tracking(ids));
    #[rustfmt::skip]
    let cases = [
        // Why each unit may be an heir, with its state, and the advice on a state with a and b.
        (vec![], "destroy"),
        (vec![(Likeness::Resembles, Some(Stored::Absent))], held_back),
        (vec![(Likeness::Resembles, empty())], held_back),
        (vec![(Likeness::Resembles, None)], held_back),
        (vec![(Likeness::Resembles, has(&["x"]))], "destroy"),
        (vec![(Likeness::Resembles, has(&["a"]))], held_back),
        (vec![(Likeness::Tied, has(&["x", "y"])), (Likeness::Tied, empty())], held_back),
        (vec![(Likeness::Tied, has(&["x", "y"])), (Likeness::Tied, has(&["v", "w"]))], "destroy"),
        (vec![(Likeness::GainedResources, has(&["x"]))], held_back),
        (vec![(Likeness::GainedResources, has(&["x", "y"]))], held_back),
        (vec![(Likeness::HadAddress, Some(Stored::Absent))], held_back),
        (vec![(Likeness::Namesake, Some(Stored::Absent))], "destroy"),
        (vec![(Likeness::Namesake, has(&["x"]))], "destroy"),
        (vec![(Likeness::Namesake, has(&["a"]))], held_back),
        (vec![(Likeness::Namesake, has(&["b", "a"]))], "forget"),
        (vec![(Likeness::HadAddress, has(&["x"]))], "destroy"),
        (vec![(Likeness::GainedResources, has(&["x", "a", "b"]))], "forget"),
        (vec![(Likeness::Nested, has(&["a"])), (Likeness::Nested, has(&["b"]))], "forget"),
        (vec![(Likeness::Nested, has(&["a"])), (Likeness::Nested, empty())], held_back),
    ];
    for (row, (heirs, expected)) in cases.into_iter().enumerate() {
        let advice = advise_with(&left_by(deleted(old())), |evidence| {
            evidence.stored = tracking(&["a", "b"]);
            for (why, stored) in heirs.clone() {
                let path = "new".into();
                evidence.heirs.push(HeirState {
                    path,
                    why,
                    declared: Vec::new(),
                    is_outsider: false,
                    new_variables: Vec::new(),
                    stored,
                });
            }
        });
        assert_eq!(spelled(&advice[0]), expected, "row {row}");
        assert_eq!(
            advice[0].candidates.is_empty(),
            expected == "destroy",
            "row {row}"
        );
    }
}

#[test]
fn an_orphan_is_left_over_only_if_its_successors_state_is_its_own() {
    #[rustfmt::skip]
    let cases = [
        // The unit that had the successor's address before, the state there, and the advice.
        (None, version_of("other", 1, &["b"]), "destroy"),
        (None, version_of("ours", 6, &["b"]), "destroy"),
        (None, version_of("ours", 5, &["a"]), "forget"),
        (None, version_of("ours", 4, &["b"]), "review, not destroy: Renamed"),
        (None, version_of("ours", 4, &["a"]), "review, not forget: Renamed"),
        (Some("retired"), version_of("other", 9, &["b"]), "review, not destroy: Renamed"),
        (Some("retired"), version_of("other", 9, &["a"]), "forget"),
        (Some("retired"), Stored::Absent, "move"),
    ];
    for (row, (displaced, theirs, expected)) in cases.into_iter().enumerate() {
        let example = left_by(Former {
            displaced: displaced.map(String::from),
            ..renamed(old(), "new")
        });
        let advice = advise_on(&example, &version_of("ours", 5, &["a"]), Some(&theirs));
        assert_eq!(spelled(&advice[0]), expected, "row {row}");
    }
}

#[test]
fn of_two_orphans_with_one_successor_only_the_higher_serial_is_moved() {
    let example = Example::new(
        vec![unit("new", "live/new")],
        vec![
            renamed(old(), "new"),
            renamed(unit("older", "live/older"), "new"),
        ],
        &["live/old/default.tfstate", "live/older/default.tfstate"],
    );
    let advice = advise_with(&example, |evidence| {
        let serial = if evidence.status.unit() == Some("old") {
            9
        } else {
            3
        };
        evidence.stored = version_of("one", serial, &["a"]);
        evidence.successor_state = Some(Stored::Absent);
    });
    let advice: Vec<String> = advice.iter().map(spelled).collect();
    assert_eq!(advice, ["move", "review, not move: Superseded"]);
}

#[test]
fn a_write_is_held_against_the_days_on_which_the_unit_came_and_went() {
    let cases = [
        (2, "review, not destroy: NoHistory"),
        (3, "destroy"),
        (21, "destroy"),
        (22, "review, not destroy: InUse"),
    ];
    let example = left_by(Former {
        first_named: Some(day(10)),
        ..deleted(old())
    });
    for (written, expected) in cases {
        let advice = advise_with(&example, |evidence| {
            evidence.merge = Merge::Merged { on: Some(day(20)) };
            write_on(written, evidence);
        });
        assert_eq!(spelled(&advice[0]), expected, "written on day {written}");
    }
}

#[test]
fn an_unmerged_removal_is_held_back_only_where_a_guard_would_refuse_it() {
    let held_back = "review, not destroy: Unmerged";
    let trunk = || "main".to_string();
    let cases = [
        // How far the removal has got, and the advice without and with require_merged.
        (Merge::Merged { on: None }, ["destroy", "destroy"]),
        (Merge::Uncommitted, ["destroy", held_back]),
        (
            Merge::StillOnTrunk { trunk: trunk() },
            ["destroy", held_back],
        ),
        (
            Merge::OnlyOnBranch {
                trunk: trunk(),
                branch: "develop".into(),
            },
            [held_back, held_back],
        ),
        (
            Merge::RenamedOnTrunk {
                trunk: trunk(),
                to: "new".into(),
            },
            [held_back, held_back],
        ),
        (Merge::TrunkUnknown, ["destroy", held_back]),
        (
            Merge::BroughtBack { trunk: trunk() },
            [held_back, held_back],
        ),
    ];
    for (merge, expected) in cases {
        let advice = [false, true].map(|must_be_merged| {
            let advice = advise_with(&left_by(deleted(old())), |evidence| {
                evidence.merge = merge.clone();
                evidence.must_be_merged = must_be_merged;
            });
            spelled(&advice[0])
        });
        assert_eq!(advice, expected, "{merge:?}");
    }
}

#[test]
fn other_doubts_hold_back_all_but_a_prune() {
    let state = ["live/old/default.tfstate"];
    let beside_blind = Example::new(vec![blind("new")], vec![deleted(old())], &state);
    let by_variable = left_by(deleted(varying("old", "dev/old", "*/old")));
    let plain_root = left_by(deleted(with_role(Role::TerraformRoot, old())));
    let cases = [
        (
            &beside_blind,
            Placement::InShownNamespace,
            "review, not destroy: Unresolved",
        ),
        (
            &by_variable,
            Placement::Outside,
            "review, not destroy: NoHistory",
        ),
        (&by_variable, Placement::InOtherNamespace, "destroy"),
        (
            &plain_root,
            Placement::Outside,
            "review, not destroy: LostConfig",
        ),
    ];
    for (row, (example, placement, expected)) in cases.into_iter().enumerate() {
        let advice = advise_with(example, |evidence| evidence.placement = placement);
        assert_eq!(spelled(&advice[0]), expected, "row {row}");

        let empty = stored(State::without_resources(Content::Empty));
        assert_eq!(
            spelled(&advise_on(example, &empty, None)[0]),
            "prune",
            "row {row}"
        );
    }
}

#[test]
fn a_move_waits_while_a_runner_up_has_no_state_either() {
    let example = Example::new(
        vec![unit("new", "live/new")],
        vec![renamed(old(), "new")],
        &["live/old/default.tfstate"],
    );
    let cases = [
        // The runner-up's state, and the action.
        (Stored::Absent, Action::Review),
        (tracking(&["x"]), Action::Move),
    ];
    for (stored, expected) in cases {
        let advice = advise_with(&example, |evidence| {
            evidence.successor_state = Some(Stored::Absent);
            evidence.heirs.push(HeirState {
                path: "other".into(),
                why: Likeness::Tied,
                declared: Vec::new(),
                is_outsider: false,
                new_variables: Vec::new(),
                stored: Some(stored.clone()),
            });
        });
        assert_eq!(advice[0].action, expected);
    }
}

#[test]
fn a_successor_whose_state_is_unknown_names_the_variables_that_would_find_it() {
    let mut successor = unit("new", "live/new");
    successor.variables = vec!["STAGE".into()];
    let formers = vec![renamed(old(), "new")];
    let example = Example::new(vec![successor], formers, &["live/old/default.tfstate"]);
    let advice = advise_on(&example, &tracking(&["a"]), None);
    assert!(advice[0].reason.contains("Set STAGE as for this state"));
}
