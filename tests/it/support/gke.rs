//! Enough of the GKE API for the google provider to create, import and delete clusters and node pools.
//!
//! It refuses CONNECT, so it also serves as the HTTPS proxy that keeps the provider on loopback.

use super::gcs::{json_reply, serve};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const VERSION: &str = "1.33.5-gke.1200";

#[derive(Default)]
struct Objects(BTreeMap<String, Value>);

fn merged(mut base: Value, over: &Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(over.as_object().unwrap().clone());
    base
}

fn project_and_zone(cluster: &str) -> (&str, &str) {
    let parts: Vec<&str> = cluster.split('/').collect();
    (parts[1], parts[3])
}

impl Objects {
    fn pools_of(&self, cluster: &str) -> Vec<&Value> {
        self.0
            .iter()
            .filter(|(name, _)| name.starts_with(&format!("{cluster}/")))
            .map(|(_, pool)| pool)
            .collect()
    }

    fn add_pool(&mut self, cluster: &str, pool: &Value) {
        let ((project, zone), name) = (project_and_zone(cluster), pool["name"].as_str().unwrap());
        let group = format!(
            "https://www.googleapis.com/compute/v1/projects/{project}/zones/{zone}/instanceGroupManagers/{name}"
        );
        let defaults = json!({"version": VERSION, "management": {"autoRepair": true, "autoUpgrade": true}, "config": {}});
        let facts = json!({"status": "RUNNING", "locations": [zone], "instanceGroupUrls": [group]});
        self.0.insert(
            format!("{cluster}/nodePools/{name}"),
            merged(merged(defaults, pool), &facts),
        );
    }

    fn add_cluster(&mut self, name: &str, cluster: &Value) {
        let (project, zone) = project_and_zone(name);
        let facts = json!({
            "status": "RUNNING", "location": zone, "locations": [zone], "legacyAbac": {}, "masterAuth": {},
            "currentMasterVersion": VERSION, "currentNodeVersion": VERSION,
            "networkConfig": {"network": format!("projects/{project}/global/networks/default")},
        });
        self.0.insert(
            name.into(),
            merged(merged(json!({"addonsConfig": {}}), cluster), &facts),
        );
        self.add_pool(name, &json!({"name": "default-pool"}));
    }

    fn instance_groups(&self, path: &str) -> Option<Value> {
        let urls = self
            .0
            .values()
            .filter_map(|pool| pool["instanceGroupUrls"][0].as_str());
        let mut groups = urls
            .map(|url| json!({"name": url.rsplit('/').next(), "selfLink": url, "instanceGroup": url, "targetSize": 0}));
        if path.ends_with("instanceGroupManagers") {
            return Some(json!({"items": groups.collect::<Vec<_>>()}));
        }
        groups.find(|group| group["name"].as_str() == path.rsplit('/').next())
    }

    /// `None` is a 404.
    fn answer(&mut self, method: &str, path: &str, body: &Value) -> Option<Value> {
        if path.starts_with("/compute/") {
            return self.instance_groups(path);
        }
        let name = path.strip_prefix("/v1/")?.split(':').next()?;
        match (method, name.rsplit_once('/')?) {
            _ if name.contains("/operations/") => {}
            ("POST", (_, "clusters")) => self.add_cluster(
                &format!("{name}/{}", body["cluster"]["name"].as_str()?),
                &body["cluster"],
            ),
            ("GET", (cluster, "nodePools")) => {
                return self
                    .0
                    .get(cluster)
                    .map(|_| json!({"nodePools": self.pools_of(cluster)}));
            }
            ("POST", (cluster, "nodePools")) if self.0.contains_key(cluster) => {
                self.add_pool(cluster, &body["nodePool"])
            }
            ("GET", _) => {
                return Some(merged(
                    self.0.get(name)?.clone(),
                    &json!({"nodePools": self.pools_of(name)}),
                ));
            }
            _ if !self.0.contains_key(name) => return None,
            ("DELETE", _) => self
                .0
                .retain(|other, _| !format!("{other}/").starts_with(&format!("{name}/"))),
            _ => {}
        }
        Some(json!({"name": "operation-1", "status": "DONE"}))
    }
}

pub struct Gke {
    pub url: String,
    objects: Arc<Mutex<Objects>>,
    _runtime: tokio::runtime::Runtime,
}

impl Gke {
    pub fn start() -> Self {
        let objects = Arc::new(Mutex::new(Objects::default()));
        let shared = objects.clone();
        let (runtime, address) = serve(move |request| {
            let body = serde_json::from_slice(&request.body).unwrap_or_default();
            let found = shared.lock().unwrap().answer(
                request.head.method.as_str(),
                request.head.uri.path(),
                &body,
            );
            let absent = || {
                json_reply(
                    404,
                    json!({"error": {"code": 404, "message": "There is no such thing."}}),
                )
            };
            std::future::ready(found.map_or_else(absent, |body| json_reply(200, body)))
        });
        Self {
            url: format!("http://{address}"),
            objects,
            _runtime: runtime,
        }
    }

    /// The names of the clusters and node pools, sorted.
    pub fn running(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .objects
            .lock()
            .unwrap()
            .0
            .keys()
            .map(|name| name.rsplit('/').next().unwrap().into())
            .collect();
        names.sort();
        names
    }
}
