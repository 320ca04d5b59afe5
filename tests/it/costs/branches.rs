//! A repository may have hundreds of branches that nobody has deleted.

use super::*;

fn runs_of_git(scene: &Scene) -> usize {
    let log = scene.ok("plan -vvv").err;
    log.lines().filter(|line| line.contains(" git ")).count()
}

#[test]
fn more_unmerged_branches_take_no_more_runs_of_git() {
    let scene = Scene::new();
    scene.units(&["dns"]);
    let runs = ["a", "b", "c"].map(|name| {
        scene.git(&format!("checkout -q -b {name}"));
        scene.units(&[name]);
        scene.deployed(&[name]);
        scene.git("checkout -q main");
        runs_of_git(&scene)
    });
    assert!(runs[0] > 0);
    assert_eq!(runs, [runs[0]; 3]);
    assert_eq!(
        scene.findings("status"),
        ["a on-branch", "b on-branch", "c on-branch"]
    );
}
