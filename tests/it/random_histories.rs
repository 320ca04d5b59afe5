//! Random histories against a model of the bucket.

use crate::support::*;
use std::collections::{BTreeMap, BTreeSet};

const SEEDS: u64 = 25;
const STEPS: usize = 14;

/// The paths that one unit has had, in order.
struct Trail {
    paths: Vec<String>,
    is_deleted: bool,
}

struct Model {
    scene: Scene,
    random: fastrand::Rng,
    prefix: String,
    live: BTreeSet<String>,
    /// Every object that was ever applied, and the unit that applied it.
    applied: BTreeMap<String, String>,
    /// For each object that a unit ever had, what became of the last such unit.
    trails: BTreeMap<String, Trail>,
}

impl Model {
    fn object(&self, unit: &str) -> String {
        format!("{}/{unit}/default.tfstate", self.prefix)
    }

    fn trails_of(&mut self, unit: &str) -> impl Iterator<Item = &mut Trail> {
        let trails = self.trails.values_mut();
        trails.filter(move |trail| !trail.is_deleted && trail.paths.last().unwrap() == unit)
    }

    /// The last path of the trail. Another unit that has since taken one of its paths is no successor.
    fn successor(&self, object: &str) -> Option<&String> {
        let trail = &self.trails[object];
        if trail.is_deleted {
            None
        } else {
            trail.paths.last()
        }
    }

    /// Makes each live unit the last one to have had its object.
    fn note_trails(&mut self) {
        for unit in &self.live {
            let trail = Trail {
                paths: vec![unit.clone()],
                is_deleted: false,
            };
            self.trails.insert(self.object(unit), trail);
        }
    }

    /// Few enough names that old ones come back.
    fn free_path(&mut self) -> Option<String> {
        let path = format!(
            "{}/{}",
            self.random.choice(["eu", "us", "eu/b c"])?,
            self.random.choice(["app", "app2", "db", "größe"])?
        );
        (!self.live.contains(&path)).then_some(path)
    }

    fn change(&mut self, may_merge: bool) {
        let victim = self
            .random
            .choice(self.live.iter().skip(1).collect::<Vec<_>>())
            .cloned();
        match (self.random.u8(..10), victim, self.free_path()) {
            (0 | 1, Some(unit), _) => {
                self.scene.delete(&[&unit]);
                for trail in self.trails_of(&unit) {
                    trail.is_deleted = true;
                }
                self.live.remove(&unit);
            }
            (2 | 3, Some(unit), Some(path)) => {
                self.scene.rename(&unit, &path);
                for trail in self.trails_of(&unit) {
                    trail.paths.push(path.clone());
                }
                self.live.remove(&unit);
                self.live.insert(path);
            }
            (4, ..) => {
                self.prefix = format!("v{}", self.random.u8(..3));
                self.scene.write(
                    "root.hcl",
                    &root_config(&format!("{}/${{path_relative_to_include()}}", self.prefix)),
                );
                self.scene.commit();
            }
            (5, ..) if may_merge => {
                self.scene.git("switch -q -C side");
                (0..3).for_each(|_| self.change(false));
                self.scene.git("switch -q main");
                self.scene.commit();
                self.scene.git("merge -q --no-ff -m merge side");
            }
            (_, _, Some(path)) => {
                self.scene.units(&[&path]);
                self.live.insert(path);
            }
            _ => {}
        }
        self.note_trails();
        for unit in self
            .live
            .clone()
            .into_iter()
            .filter(|_| self.random.bool())
            .collect::<Vec<_>>()
        {
            self.scene.put(&self.object(&unit), &state(&[&unit]));
            self.applied.insert(self.object(&unit), unit);
        }
    }
}

#[test]
fn the_orphans_are_exactly_the_models_and_history_explains_each() {
    let mut orphans_seen = 0;
    for seed in 0..SEEDS {
        let (scene, random) = (Scene::new(), fastrand::Rng::with_seed(seed));
        scene.units(&["anchor"]);
        let mut model = Model {
            scene,
            random,
            prefix: "live".into(),
            live: ["anchor".into()].into(),
            applied: BTreeMap::new(),
            trails: BTreeMap::new(),
        };
        model.note_trails();
        (0..STEPS).for_each(|_| model.change(true));

        let mut expected = model.applied.clone();
        expected.retain(|object, _| !model.live.iter().any(|unit| model.object(unit) == *object));
        let mut found = BTreeMap::new();
        for finding in model.scene.json("plan")["findings"].as_array().unwrap() {
            let address = finding["address"].as_str().unwrap();
            let object = address.replace("gs://acme-state/", "");
            let unit = finding["unit"].as_str().unwrap().to_string();
            let successor = model.successor(&object);
            let status = if successor.is_some() {
                "renamed"
            } else {
                "deleted"
            };
            assert_eq!(finding["status"], status, "seed {seed}: {finding:#}");
            assert_eq!(
                finding["successor"].as_str(),
                successor.map(String::as_str),
                "seed {seed}: {finding:#}"
            );
            found.insert(object, unit);
        }
        assert_eq!(found, expected, "seed {seed}");
        orphans_seen += found.len();
    }
    assert!(orphans_seen > 3 * SEEDS as usize);
}
