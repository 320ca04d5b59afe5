//! Which instance depends on which.
//!
//! A state records dependencies only between whole resources, and indirect ones too. They are
//! narrowed to instances by clues: values that only one instance of a resource has, such as its
//! ID, and that turn up in a dependent's attributes.

use crate::tfstate::{AddressStep, Index, Instance, Relation, address_steps};
use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Shorter values turn up in other resources by accident.
const SHORTEST_CLUE: usize = 3;

/// The instances of one resource that a dependent needs, as positions in the state.
pub enum Need {
    /// Its attributes mention these.
    Mentioned(Vec<usize>),
    /// Nothing tells these apart, so it may need any of them.
    AnyOf(Rc<[usize]>),
}

impl Need {
    /// Returns the instances, however they were found.
    pub fn instances(&self) -> &[usize] {
        match self {
            Self::Mentioned(instances) => instances,
            Self::AnyOf(instances) => instances,
        }
    }
}

/// The dependencies among the instances of one state.
pub struct Links<'a> {
    instances: &'a [Instance],
    /// By a resource, and the indexes of the first few module calls on the way to its instances.
    /// Each instance is there once for every number of calls, from none to all.
    candidates: FxHashMap<(String, Vec<&'a str>), Candidates>,
}

/// The instances of one resource that a dependent could need.
struct Candidates {
    positions: Rc<[usize]>,
    clues: OnceCell<Clues>,
}

/// The values that exactly one of some candidates has.
struct Clues {
    /// It is `None` if they are too many to search for, and they then tell nothing apart.
    searcher: Option<AhoCorasick>,
    /// The position of each clue's holder.
    holders: Vec<usize>,
}

impl<'a> Links<'a> {
    /// The instances must have been read with their attributes and dependencies.
    pub fn new(instances: &'a [Instance]) -> Self {
        let mut groups = FxHashMap::<_, Vec<usize>>::default();
        for (position, instance) in instances.iter().enumerate() {
            let resource = instance.resource();
            let calls = module_calls(&instance.address);
            for depth in 0..=calls.len() {
                let indexes = calls[..depth].iter().map(|call| call.index).collect();
                groups
                    .entry((resource.clone(), indexes))
                    .or_default()
                    .push(position);
            }
        }
        let candidates = groups.into_iter().map(|(key, positions)| {
            let candidates = Candidates {
                positions: positions.into(),
                clues: OnceCell::new(),
            };
            (key, candidates)
        });
        Self {
            instances,
            candidates: candidates.collect(),
        }
    }

    /// Returns every instance of each resource that an instance depends on.
    pub fn all_dependencies(&self, dependent: usize) -> Vec<usize> {
        let dependent = &self.instances[dependent];
        let resources = dependent.dependencies.iter();
        resources
            .filter_map(|resource| self.candidates(dependent, resource))
            .flat_map(|candidates| candidates.positions.iter().copied())
            .collect()
    }

    /// Returns what an instance needs of each resource that it depends on directly.
    pub fn needs(&self, dependent: usize) -> Vec<Need> {
        let dependent = &self.instances[dependent];
        let values = strings_in(dependent);
        let resources = dependent.dependencies.iter();
        resources
            .filter_map(|resource| self.need(dependent, &values, resource))
            .collect()
    }

    fn need(
        &self,
        dependent: &'a Instance,
        values: &FxHashSet<&str>,
        resource: &str,
    ) -> Option<Need> {
        let candidates = self.candidates(dependent, resource)?;
        let any_of = Need::AnyOf(candidates.positions.clone());
        if candidates.positions.len() == 1 {
            return Some(any_of);
        }
        let clues = candidates
            .clues
            .get_or_init(|| self.clues_to(&candidates.positions));
        let mentioned: Vec<usize> = values
            .iter()
            .flat_map(|value| mentioned_in(value, clues))
            .collect();
        if !mentioned.is_empty() {
            return Some(Need::Mentioned(mentioned));
        }
        // The resource in between knows better which instance it is.
        if self.depends_through_another(dependent, resource) {
            return None;
        }
        Some(any_of)
    }

    /// Returns the instances of a resource that one could depend on, if there are any. A module's
    /// instance never reaches into its siblings, as from `m[0]` into `m[1]`.
    fn candidates(&self, dependent: &'a Instance, resource: &str) -> Option<&Candidates> {
        let calls = module_calls(&dependent.address).into_iter();
        let shared_calls = calls
            .zip(module_calls(resource))
            .take_while(|(ours, theirs)| ours.name == theirs.name);
        let indexes = shared_calls.map(|(ours, _)| ours.index).collect();
        self.candidates.get(&(resource.into(), indexes))
    }

    fn clues_to(&self, candidates: &[usize]) -> Clues {
        let mut holders = FxHashMap::<&str, Vec<usize>>::default();
        for &position in candidates {
            for value in strings_in(&self.instances[position]) {
                holders.entry(value).or_default().push(position);
            }
        }
        let unique = holders
            .into_iter()
            .filter(|(_, holders)| holders.len() == 1);
        let (values, holders): (Vec<&str>, Vec<usize>) =
            unique.map(|(value, holders)| (value, holders[0])).unzip();
        Clues {
            searcher: AhoCorasick::new(values).ok(),
            holders,
        }
    }

    fn depends_through_another(&self, dependent: &'a Instance, resource: &str) -> bool {
        let depends_on_resource = |position: &usize| {
            let mut dependencies = self.instances[*position].dependencies.iter();
            dependencies.any(|dependency| dependency == resource)
        };
        let others = dependent
            .dependencies
            .iter()
            .filter(|other| *other != resource);
        others
            .filter_map(|other| self.candidates(dependent, other))
            .any(|candidates| candidates.positions.iter().any(depends_on_resource))
    }
}

/// Returns the module calls on the way to a resource or an instance, the outermost first.
fn module_calls(address: &str) -> Vec<AddressStep<'_>> {
    let steps = address_steps(address);
    let (pairs, _) = steps.as_chunks();
    let calls = pairs.iter().take_while(|[kind, _]| kind.name == "module");
    calls.map(|[_, call]| *call).collect()
}

/// What the attributes of one state's instances say of each other, whatever `dependencies` say.
pub struct Ties {
    /// For each instance, those that lie inside it.
    pub contents: Vec<Vec<usize>>,
    /// For each instance, those that it lies inside or names.
    pub needs: Vec<Vec<usize>>,
}

impl Ties {
    /// The instances must have been read with their attributes.
    pub fn new(instances: &[Instance]) -> Self {
        let index = Index::new(instances);
        let mut contents = vec![Vec::new(); instances.len()];
        let mut needs = contents.clone();
        for (position, instance) in instances.iter().enumerate() {
            for tie in index.ties_of(instance) {
                if tie.relation == Relation::Inside {
                    contents[tie.position].push(position);
                }
                if tie.relation != Relation::Same {
                    needs[position].push(tie.position);
                }
            }
        }
        Self { contents, needs }
    }
}

/// Returns the strings in an instance's attributes that are long enough to be clues.
fn strings_in(instance: &Instance) -> FxHashSet<&str> {
    let strings = instance.attributes.iter().filter(|each| each.is_string);
    let texts = strings.map(|attribute| &*attribute.text);
    texts.filter(|text| text.len() >= SHORTEST_CLUE).collect()
}

/// A clue that stands in a text as a whole word.
struct Mention {
    span: Range<usize>,
    holder: usize,
}

/// Returns the holders of the clues in a text. `web` is found neither in `web2`, nor in `web-2`
/// where that is another instance's clue.
fn mentioned_in(text: &str, clues: &Clues) -> Vec<usize> {
    let mut mentions = Vec::new();
    for found in clues
        .searcher
        .iter()
        .flat_map(|it| it.find_overlapping_iter(text))
    {
        let span = found.range();
        let is_part_of_word = text[..span.start].ends_with(char::is_alphanumeric)
            || text[span.end..].starts_with(char::is_alphanumeric);
        if !is_part_of_word {
            let holder = clues.holders[found.pattern().as_usize()];
            mentions.push(Mention { span, holder });
        }
    }
    let is_inside_anothers = |own: &Mention| {
        mentions.iter().any(|other| {
            let covers = other.span.start <= own.span.start && own.span.end <= other.span.end;
            covers && other.holder != own.holder
        })
    };
    let own_mentions = mentions
        .iter()
        .filter(|mention| !is_inside_anothers(mention));
    own_mentions.map(|mention| mention.holder).collect()
}
