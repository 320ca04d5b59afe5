//! Holds the rules that compare resources to examples.

use super::estate::{instance, state};
use crate::tfstate::{Comparison, Detail, Index, Instance, Record, Relation, State};
use serde_json::json;

/// One line of `ties.txt`, with the head of its paragraph.
pub struct Example {
    pub destroyed: &'static str,
    pub alive: &'static str,
    expected: Option<Relation>,
}

pub fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    let mut destroyed = "";
    let lines = include_str!("ties.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(indented) = line.strip_prefix("  ") else {
            destroyed = line;
            continue;
        };
        let (word, alive) = indented.split_once(' ').unwrap();
        let expected = match word {
            "same" => Some(Relation::Same),
            "inside" => Some(Relation::Inside),
            "names" => Some(Relation::Names),
            "apart" => None,
            other => panic!("{other} is no relation"),
        };
        examples.push(Example {
            destroyed,
            alive: alive.trim(),
            expected,
        });
    }
    examples
}

fn relation(alive: &Instance, destroyed: &Instance) -> Option<Relation> {
    let ties = Index::new([destroyed]).ties_of(alive);
    ties.first().map(|tie| tie.relation)
}

/// Returns a line for each example that comes out wrong, once its live instance has been changed.
fn wrong_answers(examples: &[Example], change: impl Fn(Instance) -> Instance) -> String {
    let mut wrong = String::new();
    for Example {
        destroyed,
        alive,
        expected,
    } in examples
    {
        let found = relation(&change(instance(alive)), &instance(destroyed));
        if found != *expected {
            wrong += &format!("{destroyed}\n  {alive}\n  is {found:?}, not {expected:?}\n");
        }
    }
    wrong
}

#[test]
fn what_is_alive_is_the_same_or_inside_or_names_it_or_is_apart() {
    let wrong = wrong_answers(&examples(), |instance| instance);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_record_is_the_same_as_and_inside_what_its_instance_was() {
    let mut examples = examples();
    examples.retain(|example| {
        let alive = instance(example.alive);
        let is_recorded = !alive.is_import && Record::of(&alive).is_some();
        let is_in_table =
            !example.alive.starts_with("acme_") && !example.alive.contains("policy_data");
        is_recorded && is_in_table && example.expected != Some(Relation::Names)
    });
    let wrong = wrong_answers(&examples, |instance| {
        let stored = serde_json::to_string(&Record::of(&instance)).unwrap();
        serde_json::from_str::<Record>(&stored)
            .unwrap()
            .to_instance()
    });
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_record_has_the_resources_that_are_named_and_no_secret() {
    let key = "projects/acme/locations/eu/keyRings/main/cryptoKeys/disks";
    let disk = instance(&format!(
        "google_compute_disk id=d disk_encryption_key.raw_key=s3cr3t \
         disk_encryption_key.kms_key_self_link={key} repository=https://example.org/s3cr3t \
         token=53c53c53-12ab-34cd-56ef-1234567890ab"
    ));
    let record = Record::of(&disk).unwrap();
    let attributes = json!({"id": ["d"], "references": [key]});
    assert_eq!(json!(record)["attributes"], attributes);

    let key = instance(&format!("google_kms_crypto_key id={key}"));
    assert_eq!(relation(&record.to_instance(), &key), Some(Relation::Names));
    assert!(Record::of(&instance("random_string id=s3cr3t")).is_none());
}

#[test]
fn an_orphan_and_its_successor_are_the_same_or_different_or_cannot_be_told() {
    use Comparison::{Different, Same};
    const UNKNOWN: Comparison = Comparison::CannotTell { shared: 0 };
    #[rustfmt::skip]
    let cases = [
        ("google_sql_database_instance", "id=main project=dev", "id=main project=prod", Different),
        ("google_sql_database_instance", "id=main project=dev", "id=main project=dev", Same),
        ("google_pubsub_topic", "id=projects/1234/topics/t", "id=projects/a/topics/t", UNKNOWN),
        ("google_pubsub_topic", "id=t", "id=projects/a/topics/t", Same),
        ("aws_iam_role", "id=a arn=arn:aws:iam::1:role/a", "id=a arn=arn:aws:iam::2:role/a", Different),
        ("azurerm_resource_group", "id=/subscriptions/1/resourceGroups/A", "id=/subscriptions/1/resourcegroups/a", Same),
        ("kubernetes_namespace", "id=a metadata.uid=1", "id=a metadata.uid=2", UNKNOWN),
        ("local_file", "id=1 filename=/a", "id=2 filename=/a", Same),
        ("local_file", "id=1 filename=/a", "id=1 filename=/b", Different),
        ("local_file", "id=1 filename=a", "id=2 filename=b", UNKNOWN),
        ("random_id", "id=1", "id=2", UNKNOWN),
        ("random_password", "id=none", "id=none", UNKNOWN),
        ("terraform_data", "id=1", "id=2", UNKNOWN),
        ("acme_widget", "id=1", "id=2", Different),
        ("acme_widget", "id=1 name=a", "id=widgets/a name=a", UNKNOWN),
        ("acme_widget", "size=1", "size=2", UNKNOWN),
    ];
    for (kind, ours, theirs, expected) in cases {
        let orphan = state("one", &[&format!("{kind} {ours}")], Detail::Identifiers);
        let successor = state("two", &[&format!("{kind} {theirs}")], Detail::Identifiers);
        assert_eq!(
            orphan.compare_with(&[&successor]),
            expected,
            "{kind} {ours} {theirs}"
        );
    }

    let copy = state("one", &["random_password id=none"], Detail::Identifiers);
    assert_eq!(copy.compare_with(&[&copy]), Same);
}

#[test]
fn a_type_without_an_arn_is_in_the_account_of_its_state() {
    let in_account = |account: &str| {
        let role = format!("aws_iam_role id=ci arn=arn:aws:iam::{account}:role/ci");
        let lines = [&role, "aws_iam_role_policy id=ci:inline role=ci"];
        state(account, &lines, Detail::Identifiers)
    };
    assert_eq!(in_account("1").shared_with(&in_account("2")), 0);
    assert_eq!(in_account("1").shared_with(&in_account("1")), 2);

    let with_identity = |account: &str| {
        let object =
            json!({"attributes": {"id": "ci:inline"}, "identity": {"account_id": account}});
        let policy = json!({"mode": "managed", "type": "aws_iam_role_policy", "name": "it", "instances": [object]});
        let file = json!({"version": 4, "resources": [policy]});
        State::read(file.to_string().as_bytes(), Detail::Identifiers).unwrap()
    };
    assert_eq!(with_identity("1").shared_with(&in_account("2")), 0);
    assert_eq!(with_identity("1").shared_with(&in_account("1")), 1);
}

#[test]
fn a_role_does_not_need_a_policy_that_is_destroyed_with_its_attachment() {
    let arn = "arn:aws:iam::1:policy/logs";
    let role = instance(&format!(
        "aws_iam_role id=ci name=ci managed_policy_arns={arn}"
    ));
    let policy = instance(&format!("aws_iam_policy arn={arn}"));
    let attachment = instance(&format!(
        "aws_iam_role_policy_attachment role=ci policy_arn={arn}"
    ));
    assert_eq!(relation(&role, &policy), Some(Relation::Names));
    assert_eq!(Index::new([&policy, &attachment]).ties_of(&role), []);
}

#[test]
fn a_service_needs_its_account_although_a_grant_on_it_is_destroyed_with_that() {
    let (id, email) = (
        "projects/acme/locations/eu/services/web",
        "web@acme.iam.gserviceaccount.com",
    );
    let service = instance(&format!(
        "google_cloud_run_v2_service id={id} template.service_account={email}"
    ));
    let account = instance(&format!("google_service_account email={email}"));
    let grant = instance(&format!(
        "google_cloud_run_v2_service_iam_member id={id}/roles/x/serviceAccount:{email} \
         role=roles/x member=serviceAccount:{email}"
    ));
    let ties = Index::new([&account, &grant]).ties_of(&service);
    assert_eq!(Vec::from_iter(ties.iter().map(|tie| tie.position)), [0]);
}

#[test]
fn a_new_resource_under_an_old_name_has_another_unique_id() {
    #[rustfmt::skip]
    let cases = [
        ("google_service_account", "unique_id=1", "unique_id=2", Some("unique_id")),
        ("google_service_account", "unique_id=1", "unique_id=1", None),
        ("google_service_account", "id=a", "unique_id=2", None),
        ("kubernetes_secret_v1", "metadata.uid=1", "metadata.uid=2", Some("metadata.uid")),
        ("google_compute_instance", "instance_id=1", "instance_id=2", Some("instance_id")),
        ("aws_volume_attachment", "instance_id=1", "instance_id=2", None),
        ("google_redis_instance", "create_time=2025-01-01T08:00:00Z", "create_time=2026-01-01T08:00:00Z", Some("create_time")),
        ("google_redis_instance", "create_time=2025-01-01T08:00:00.25Z", "create_time=2025-01-01T00:00:00-08:00", None),
    ];
    for (kind, recorded, refreshed, expected) in cases {
        let [recorded, refreshed] =
            [recorded, refreshed].map(|values| instance(&format!("{kind} {values}")));
        assert_eq!(recorded.differing_unique_id(&refreshed), expected, "{kind}");
    }
}

#[test]
fn a_protection_is_what_would_make_the_instances_own_delete_fail() {
    #[rustfmt::skip]
    let cases = [
        ("aws_emr_cluster termination_protection=true", true),
        ("aws_emr_cluster termination_protection=false", false),
        ("aws_instance disable_api_termination=true", true),
        ("aws_launch_template disable_api_termination=true", false),
        ("aws_dynamodb_table replica.deletion_protection_enabled=true", true),
        ("aws_db_instance skip_final_snapshot=false", true),
        ("aws_db_instance skip_final_snapshot=false final_snapshot_identifier=last", false),
        ("google_project deletion_policy=PREVENT", true),
        ("google_project deletion_policy=ABANDON", false),
        ("azurerm_key_vault purge_protection_enabled=true", false),
    ];
    for (line, expected) in cases {
        assert_eq!(instance(line).protection().is_some(), expected, "{line}");
    }
    let abandoned = instance("aws_cloudwatch_log_group skip_destroy=true");
    assert!(abandoned.abandoning_setting().is_some());
}

#[test]
fn a_remote_state_gives_its_settings_and_its_outputs_name_nothing() {
    let topic = "projects/acme/topics/t";
    let typed = |value| json!({"value": value, "type": ["object", {"bucket": "string"}]});
    let attributes = json!({
        "backend": "gcs",
        "config": typed(json!({"bucket": "b"})),
        "outputs": typed(json!({"topic": topic})),
    });
    let resource = json!({
        "mode": "data",
        "type": "terraform_remote_state",
        "name": "it",
        "instances": [{"attributes": attributes}],
    });
    let file = json!({"version": 4, "serial": 1, "lineage": "l", "resources": [resource]});
    let state = State::read(file.to_string().as_bytes(), Detail::Full).unwrap();

    let reader = &state.data_sources[0];
    assert_eq!(reader.address, "data.terraform_remote_state.it");
    assert_eq!(
        reader.remote_state().unwrap().config,
        [("bucket", "b")].into()
    );
    let topic = instance(&format!("google_pubsub_topic id={topic}"));
    assert_eq!(relation(reader, &topic), None);
}
