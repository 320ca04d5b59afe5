//! The modules and the words that teams make their units from.

/// A module that many units call, each with its own values.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    pub name: &'static str,
    /// What the folders of its units end in, such as the `db` of `orders-db`.
    pub suffix: &'static str,
    pub resource_type: &'static str,
    pub size: Size,
    /// Each input that tunes it, with the HCL values that teams give it.
    pub settings: &'static [(&'static str, &'static [&'static str])],
}

/// How many resources a module makes.
#[derive(Debug, PartialEq, Eq)]
pub enum Size {
    /// It makes one, from the input `name`.
    One,
    /// It makes one for each of the input `names`, so its units can be split and merged.
    Many,
}

/// The module of the one unit in each environment that others depend on, and that stays in place.
pub static NETWORK: Module = Module {
    name: "network",
    suffix: "vpc",
    resource_type: "google_compute_network",
    size: Size::One,
    settings: &[("routing_mode", &[r#""GLOBAL""#])],
};

/// The modules of all other units.
pub static MODULES: [Module; 5] = [
    Module {
        name: "cloud-sql",
        suffix: "db",
        resource_type: "google_sql_database_instance",
        size: Size::One,
        settings: &[
            (
                "database_version",
                &[r#""POSTGRES_15""#, r#""POSTGRES_16""#],
            ),
            (
                "tier",
                &[
                    r#""db-f1-micro""#,
                    r#""db-custom-2-7680""#,
                    r#""db-g1-small""#,
                ],
            ),
            ("disk_size", &["10", "20", "50", "100", "250"]),
            ("availability_type", &[r#""ZONAL""#, r#""REGIONAL""#]),
        ],
    },
    Module {
        name: "node-pool",
        suffix: "pool",
        resource_type: "google_container_node_pool",
        size: Size::One,
        settings: &[
            (
                "machine_type",
                &[r#""e2-medium""#, r#""n2-standard-4""#, r#""n2-highmem-8""#],
            ),
            ("min_count", &["0", "1", "3"]),
            ("max_count", &["3", "5", "10", "20"]),
            ("spot", &["false", "true"]),
        ],
    },
    Module {
        name: "cloud-run",
        suffix: "api",
        resource_type: "google_cloud_run_v2_service",
        size: Size::One,
        settings: &[
            ("memory", &[r#""256Mi""#, r#""512Mi""#, r#""2Gi""#]),
            ("port", &["8080", "3000"]),
            ("max_instances", &["2", "10", "50", "100"]),
        ],
    },
    Module {
        name: "buckets",
        suffix: "storage",
        resource_type: "google_storage_bucket",
        size: Size::Many,
        settings: &[
            ("location", &[r#""EU""#, r#""US""#]),
            (
                "storage_class",
                &[r#""STANDARD""#, r#""NEARLINE""#, r#""COLDLINE""#],
            ),
            ("versioning", &["false", "true"]),
        ],
    },
    Module {
        name: "topics",
        suffix: "messaging",
        resource_type: "google_pubsub_topic",
        size: Size::Many,
        settings: &[
            (
                "message_retention_duration",
                &[r#""600s""#, r#""86400s""#, r#""604800s""#],
            ),
            ("ordered", &["false", "true"]),
        ],
    },
];

/// What teams name their units and resources after.
pub const SERVICES: [&str; 20] = [
    "orders",
    "billing",
    "search",
    "checkout",
    "ledger",
    "mailer",
    "profile",
    "reviews",
    "pricing",
    "shipping",
    "fraud",
    "media",
    "loyalty",
    "support",
    "tax",
    "inventory",
    "returns",
    "ads",
    "chat",
    "maps",
];

/// What tells apart the resources of a unit that has many, as in `orders-exports`.
pub const PURPOSES: [&str; 6] = [
    "events", "exports", "audit", "uploads", "retries", "archive",
];

/// The folders that group units within an environment. The empty one is the environment's own.
pub const GROUPS: [&str; 5] = ["", "apps", "data", "platform", "europe-west1/core"];

/// Folder names that say nothing of a unit. They are few, so that old ones come back.
pub const PLAIN_NAMES: [&str; 5] = ["main", "blue", "green", "old app", "größe"];

/// What the root configuration puts before each unit's path.
pub const PREFIXES: [&str; 3] = ["live", "states", "acme/v2"];
