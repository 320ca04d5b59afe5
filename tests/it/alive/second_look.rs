//! The look at the other states that comes after the prompt.

use super::readers::state_reading;
use super::scene::*;
use crate::support::engines::file;
use crate::support::*;

#[test]
fn a_reader_that_appears_meanwhile_stops_a_forget_and_only_it_is_read_again() {
    let scene = deleted_pool();
    scene.units(&["dns"]);
    scene.deployed(&["app", "dns"]);
    scene.put_after_the_scan(key("app"), state_reading("live/old"));
    scene
        .run("forget --unit old --auto-approve")
        .refused_by(&["dependents"]);

    let requests = scene.gcs.requests();
    let reads_of = |unit: &str| {
        let reads = requests.iter().filter(|request| request.op == "read");
        reads.filter(|request| request.object == key(unit)).count()
    };
    assert_eq!((reads_of("app"), reads_of("dns")), (2, 1));
    assert_eq!(scene.names(), [key("app"), key("dns"), key("old")]);
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn a_state_that_takes_a_resource_meanwhile_stops_a_destroy() {
    let scene = Scene::new().with_engines();
    scene.units(&["app"]);
    scene.deploy("db", &file("db", ""), "");
    scene.delete(&["db"]);
    scene.put_after_the_scan(key("app"), scene.everything()[&key("db")].clone());
    scene
        .run("destroy --unit db --auto-approve")
        .refused_by(&["shared-resources"]);
    assert_eq!(scene.files(), ["db"]);
}
