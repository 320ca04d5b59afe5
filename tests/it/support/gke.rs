//! Enough of the GKE API for the google provider to create, import and delete clusters and pools.
//!
//! It refuses CONNECT, so it also serves as the HTTPS proxy that keeps the provider on loopback.

use super::gcs::{json_reply, serve};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use tokio::runtime::Runtime;

const VERSION: &str = "1.33.5-gke.1200";

/// A running server, which stops when this is dropped.
pub struct Gke {
    pub url: String,
    resources: Arc<Mutex<Resources>>,
    _runtime: Runtime,
}

impl Gke {
    /// Starts a server with no clusters on a free loopback port.
    pub fn start() -> Self {
        let resources = Arc::new(Mutex::new(Resources::default()));
        let shared = resources.clone();
        let (runtime, address) = serve(move |request| {
            let method = request.head.method.as_str();
            let path = request.head.uri.path();
            let body = serde_json::from_slice(&request.body).unwrap_or_default();
            let response = match shared.lock().unwrap().answer(method, path, &body) {
                Some(found) => json_reply(200, found),
                None => {
                    let error = json!({"code": 404, "message": "There is no such thing."});
                    json_reply(404, json!({"error": error}))
                }
            };
            std::future::ready(response)
        });
        Self {
            url: format!("http://{address}"),
            resources,
            _runtime: runtime,
        }
    }

    /// Returns the sorted names of the clusters and node pools that exist.
    pub fn running(&self) -> Vec<String> {
        let resources = self.resources.lock().unwrap();
        let full_names = resources.by_name.keys();
        let mut names: Vec<String> = full_names.map(|name| last_segment(name).into()).collect();
        names.sort();
        names
    }
}

/// The clusters and the node pools. Every change is done at once.
#[derive(Default)]
struct Resources {
    /// A name is `projects/P/locations/Z/clusters/C`, and a pool's goes on with `/nodePools/N`.
    by_name: BTreeMap<String, Value>,
}

impl Resources {
    /// Returns the body of the answer, or `None` for a 404.
    fn answer(&mut self, method: &str, path: &str, body: &Value) -> Option<Value> {
        if path.starts_with("/compute/") {
            return self.instance_groups(path);
        }
        // A custom method, such as `:setSize`, follows the name.
        let name = path.strip_prefix("/v1/")?.split(':').next()?;
        let (parent, last) = name.rsplit_once('/')?;
        let finished_operation = json!({"name": "operation-1", "status": "DONE"});
        if name.contains("/operations/") {
            return Some(finished_operation);
        }

        match (method, last) {
            ("GET", "nodePools") => {
                self.by_name.get(parent)?;
                return Some(json!({"nodePools": self.pools_of(parent)}));
            }
            ("GET", _) => {
                let resource = self.by_name.get(name)?;
                let pools = json!({"nodePools": self.pools_of(name)});
                return Some(merged(&[resource, &pools]));
            }
            ("POST", "clusters") => {
                let cluster = &body["cluster"];
                let full_name = format!("{name}/{}", cluster["name"].as_str()?);
                self.add_cluster(&full_name, cluster);
            }
            ("POST", "nodePools") => {
                self.by_name.get(parent)?;
                self.add_pool(parent, &body["nodePool"]);
            }
            ("DELETE", _) => {
                self.by_name.remove(name)?;
                self.by_name.retain(|other, _| !is_inside(other, name));
            }
            // Any other change to something that exists is accepted and ignored.
            _ => {
                self.by_name.get(name)?;
            }
        }
        Some(finished_operation)
    }

    fn pools_of(&self, cluster: &str) -> Vec<&Value> {
        self.by_name
            .iter()
            .filter(|(name, _)| is_inside(name, cluster))
            .map(|(_, pool)| pool)
            .collect()
    }

    fn add_cluster(&mut self, name: &str, cluster: &Value) {
        let (project, zone) = project_and_zone(name);
        let defaults = json!({"addonsConfig": {}});
        let facts = json!({
            "status": "RUNNING",
            "location": zone,
            "locations": [zone],
            "legacyAbac": {},
            "masterAuth": {},
            "currentMasterVersion": VERSION,
            "currentNodeVersion": VERSION,
            "networkConfig": {"network": format!("projects/{project}/global/networks/default")},
        });
        let cluster = merged(&[&defaults, cluster, &facts]);
        self.by_name.insert(name.into(), cluster);
        self.add_pool(name, &json!({"name": "default-pool"}));
    }

    fn add_pool(&mut self, cluster: &str, pool: &Value) {
        let (project, zone) = project_and_zone(cluster);
        let name = pool["name"].as_str().unwrap();
        let compute = "https://www.googleapis.com/compute/v1";
        let group =
            format!("{compute}/projects/{project}/zones/{zone}/instanceGroupManagers/{name}");
        let defaults = json!({
            "version": VERSION,
            "management": {"autoRepair": true, "autoUpgrade": true},
            "config": {},
        });
        let facts = json!({"status": "RUNNING", "locations": [zone], "instanceGroupUrls": [group]});
        let full_name = format!("{cluster}/nodePools/{name}");
        let pool = merged(&[&defaults, pool, &facts]);
        self.by_name.insert(full_name, pool);
    }

    /// Answers the Compute API, from which the provider reads the size of each pool.
    fn instance_groups(&self, path: &str) -> Option<Value> {
        let group = |url: &str| {
            json!({
                "name": last_segment(url),
                "selfLink": url,
                "instanceGroup": url,
                "targetSize": 0,
            })
        };
        let groups: Vec<Value> = self
            .by_name
            .values()
            .filter_map(|pool| pool["instanceGroupUrls"][0].as_str())
            .map(group)
            .collect();
        match last_segment(path) {
            "instanceGroupManagers" => Some(json!({"items": groups})),
            name => groups.into_iter().find(|group| group["name"] == name),
        }
    }
}

/// Merges JSON objects. Where several have a field, the last one wins.
fn merged(layers: &[&Value]) -> Value {
    layers
        .iter()
        .flat_map(|layer| layer.as_object().unwrap().clone())
        .collect()
}

fn is_inside(name: &str, parent: &str) -> bool {
    name.starts_with(&format!("{parent}/"))
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn project_and_zone(cluster: &str) -> (&str, &str) {
    let segments: Vec<&str> = cluster.split('/').collect();
    let ["projects", project, _, zone, ..] = segments[..] else {
        panic!("{cluster} is not the name of a cluster");
    };
    (project, zone)
}
