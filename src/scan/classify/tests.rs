//! Tables of the status that each kind of inventory leads to.

use super::*;
use crate::backend::{Layout, Location};
use crate::history::Former;
use crate::scan::testing::*;
use crate::terragrunt::{CHECKOUT_NAME, ChosenWorkspace, Role};

/// Returns the status of `live/app`, as its name and then the units that it names.
fn verdict_on_app(example: &Example, on_branch: Vec<(Tie, Unit)>) -> String {
    let branches = || {
        let on_feature = |(tie, unit)| BranchUnit {
            branch: "feature".into(),
            unit,
            tie,
        };
        on_branch.into_iter().map(on_feature).collect()
    };
    let verdicts = example.with_inventory(|inventory| classify(inventory, branches));
    let [(_, status)] = &verdicts[..] else {
        panic!("{verdicts:?}");
    };
    let words = [
        Some(status.kind().name()),
        status.unit(),
        status.successor(),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_state_gets_the_first_status_that_fits() {
    let app = || unit("app", "live/app");
    let other = || unit("other", "live/other");
    let green = || choosing("green", unit("green", "live/app"));
    let blue = |path| choosing("blue", unit(path, "live/app"));
    let undecided = |unit| Unit {
        workspace: ChosenWorkspace::Unknown,
        ..unit
    };
    let with_remnant = |former| Former {
        remnant: Some("app/backend.tf".into()),
        ..former
    };
    let parent = |unit| with_role(Role::Parent, unit);
    let namesake = || Unit {
        location: Location::NoBackend,
        ..unresolved("web/app", "*/app")
    };
    let in_any_checkout = || Unit {
        variables: vec![CHECKOUT_NAME.into()],
        ..varying("new", "repo/app", "*/app")
    };
    let renamed_then_deleted = || {
        let ended = |unit| Former {
            ending: Some(0),
            ..deleted(unit)
        };
        vec![ended(unit("web", "live/web")), ended(app())]
    };
    #[rustfmt::skip]
    let cases = [
        // The live units, the former ones, those on a branch, and the verdict on live/app.
        (vec![app()], vec![], vec![], "owned app"),
        (vec![app()], vec![deleted(unit("old", "live/app"))], vec![], "owned app"),
        (vec![parent(app())], vec![], vec![], "owned app"),
        (vec![unit("app", r"live\app")], vec![], vec![], "owned app"),
        (vec![varying("app", "dev/app", "*/app")], vec![deleted(app())], vec![],
            "other-environment app"),
        (vec![unresolved("new", "live/*")], vec![deleted(app())], vec![], "uncertain new"),
        (vec![namesake()], vec![deleted(app())], vec![], "uncertain web/app"),
        (vec![namesake()], vec![renamed(app(), "web/app")], vec![], "uncertain web/app"),
        (vec![namesake(), other()], vec![renamed(app(), "other")], vec![], "renamed app other"),
        (vec![in_any_checkout()], vec![], vec![], "other-environment new"),
        (vec![in_any_checkout()], vec![deleted(app())], vec![], "deleted app"),
        (vec![blind("app")], vec![deleted(unit("app", "live/app"))], vec![], "uncertain app"),
        (vec![blind("db")], vec![deleted(unit("db", "live/app"))], vec![], "uncertain db"),
        (vec![other(), parent(unresolved("root", "#"))], vec![], vec![], "unclaimed"),
        (vec![other()], vec![renamed(app(), "other")], vec![], "renamed app other"),
        (vec![other()], vec![deleted(app())], vec![], "deleted app"),
        (vec![other()], vec![deleted(unit("newer", "live/app")), deleted(app())], vec![],
            "deleted newer"),
        (vec![other()], vec![deleted(varying("app", "dev/app", "*/app"))], vec![],
            "deleted app"),
        (vec![other()], vec![deleted(varying("app", "dev/app", "#/app"))], vec![], "unclaimed"),
        (vec![other()], vec![deleted(parent(app()))], vec![], "unclaimed"),
        (vec![other()], vec![], vec![(Tie::Added, app())], "on-branch app"),
        (vec![other()], vec![deleted(app())], vec![(Tie::Added, app())], "deleted app"),
        (vec![other()], vec![deleted(app())], vec![(Tie::Deployed, app())], "on-branch app"),
        (vec![other()], vec![deleted(app())], vec![(Tie::BroughtBack, app())], "on-branch app"),
        (vec![other()], vec![renamed(app(), "other")], vec![(Tie::Deployed, app())],
            "on-branch app"),
        (vec![other()], vec![deleted(unit("db", "live/app"))], vec![(Tie::Deployed, blind("db"))],
            "on-branch db"),
        (vec![other()], vec![deleted(app())], vec![(Tie::Deployed, blind("db"))], "deleted app"),
        (vec![other()], renamed_then_deleted(), vec![(Tie::Deployed, unit("web", "live/web"))],
            "on-branch web"),
        (vec![other()], renamed_then_deleted(), vec![], "deleted app"),
        (vec![other()], vec![with_remnant(deleted(app()))], vec![], "uncertain app"),
        (vec![unit("top", "")], vec![], vec![], "foreign"),
        (vec![green()], vec![], vec![], "owned green"),
        (vec![green()], vec![deleted(blue("blue"))], vec![], "deleted blue"),
        (vec![green()], vec![deleted(blue("blue"))], vec![(Tie::Deployed, green())],
            "deleted blue"),
        (vec![green(), blue("new")], vec![deleted(blue("blue"))], vec![], "owned green"),
        (vec![undecided(green())], vec![deleted(blue("blue"))], vec![], "owned green"),
        (vec![other()], vec![], vec![], "unclaimed"),
        (vec![unit("other", "team/other")], vec![], vec![], "foreign"),
        (vec![unit("live", "live")], vec![], vec![], "unclaimed"),
    ];
    for (row, (units, formers, on_branch, expected)) in cases.into_iter().enumerate() {
        let example = Example::new(units, formers, &["live/app/blue.tfstate"]);
        assert_eq!(verdict_on_app(&example, on_branch), expected, "row {row}");
    }
}

#[test]
fn branches_are_not_read_while_live_units_explain_every_state() {
    let example = Example::new(
        vec![unit("app", "live/app"), unresolved("db", "live/db")],
        Vec::new(),
        &["live/app/default.tfstate", "live/db/default.tfstate"],
    );
    let verdicts = example
        .with_inventory(|inventory| classify(inventory, || panic!("the branches were read")));
    assert_eq!(verdicts.len(), 2);
}

#[test]
fn an_object_is_owned_if_any_reading_of_its_name_is() {
    let layout = Layout::S3 {
        workspace_prefix: String::new(),
    };
    let example = Example::in_layout(
        layout.clone(),
        vec![unit_in(layout.clone(), "app", "app/state")],
        vec![deleted(unit_in(layout, "blue/app", "blue/app/state"))],
        &["blue/app/state"],
    );
    assert_eq!(verdict_on_app(&example, Vec::new()), "owned app");
}
