//! The rules "is inside it" and "names it", for one attribute and one resource that it may mean.

use super::attributes::Attribute;
use super::full_name::form_of;
use super::identity::{Identity, noun_in};
use super::resource_types::{TABLE, fits};

/// How one instance stands to another. An earlier variant is the closer tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// It tracks the same real resource.
    Same,
    /// It lies inside the other, and goes when that does.
    Inside,
    /// It uses the other, and would miss it.
    Names,
}

impl Identity<'_> {
    /// Whether a name in one of its attributes shows that it uses what is named.
    pub fn may_refer_by(&self, attribute: &Attribute) -> bool {
        let path = &*attribute.path;
        let outer_name = path.split('.').next().unwrap_or_default();
        let every_type = &TABLE.every_type;
        let is_own_id = every_type.ids.iter().any(|id| id == path);
        let is_prose = every_type.prose.iter().any(|name| name == outer_name);
        let lists_users = self.facts.lists_users.iter().any(|list| list == path);
        attribute.is_string && !is_own_id && !is_prose && !lists_users
    }

    /// Returns how it stands to `named`, given that one of its attributes surely means that.
    pub fn relation_by(&self, attribute: &Attribute, named: &Self) -> Relation {
        let path = &*attribute.path;
        // An `aws_iam_role_policy` is a part of the `aws_iam_role` that its `role` names.
        let is_part = self.extends_type_of(named) && is_named_after(noun_in(path), named);
        let is_grant =
            self.grant.is_some() && !TABLE.every_type.grants.iter().any(|each| each == path);
        if is_part || is_grant || self.is_held_by(named, path) {
            Relation::Inside
        } else {
            Relation::Names
        }
    }

    /// Whether an attribute means `named`, given that its value is that one's name or ID.
    ///
    /// Names such as `default` are everywhere, so the attribute must be one for resources of that
    /// type, and the two must be in one scope.
    pub fn means_by_short_name(&self, attribute: &Attribute, named: &Self) -> bool {
        // A cluster's `node_pool.name` lists its own pools, and never uses another cluster's.
        let mut held_types = self.facts.holds.keys();
        let lists_own_contents =
            self.family != named.family && held_types.any(|it| fits(it, &named.family));
        let is_for_that_type = self.is_held_by(named, &attribute.path)
            || named.facts.named_in.iter().any(|it| it == attribute.name())
            || (self.provider() == named.provider()
                && !lists_own_contents
                && (self.is_attribute_for(attribute, named) || is_generated_id(attribute, named)));
        let is_own_name = self.family == named.family && self.name == Some(&attribute.text);
        let is_in_scope = named.facts.is_global || self.scope.may_be(&named.scope);
        is_for_that_type && !is_own_name && is_in_scope
    }

    /// Whether it lies inside `container`, given that its plain ID starts with that one's.
    pub fn may_have_id_under(&self, container: &Self) -> bool {
        // An ID may start with any one word by chance, and a name may have slashes of its own.
        let is_path = container
            .id
            .is_some_and(|id| id.contains('/') && container.name != Some(id));
        let is_other_type_of_provider =
            self.provider() == container.provider() && self.family != container.family;
        let is_related = self.extends_type_of(container) || (is_path && is_other_type_of_provider);
        is_related && container.grant.is_none() && self.scope.may_be(&container.scope)
    }

    fn is_held_by(&self, container: &Self, path: &str) -> bool {
        // A manifest is listed under its own type, and not under the one that it stands for.
        container.facts.holds_by(&self.family, path)
            || container.facts.holds_by(&self.instance.kind, path)
    }

    /// Whether an attribute is called after the type of `named`, as `master_instance_name` is after
    /// `google_sql_database_instance`.
    fn is_attribute_for(&self, attribute: &Attribute, named: &Self) -> bool {
        let every_type = &TABLE.every_type;
        let is_for_it = |noun: &str| {
            let is_common = every_type.common_nouns.iter().any(|each| each == noun);
            is_named_after(noun, named) && (!is_common || self.is_in_service_of(named))
        };
        let name = attribute.name();
        let block = attribute.path.rsplit('.').nth(1).unwrap_or_default();
        let noun = match name {
            // Kubernetes writes `config_map_key_ref { name = "settings" }`.
            "name" | "id" => block.trim_end_matches("_ref").trim_end_matches("_key"),
            _ => noun_in(name),
        };
        let unqualified = match noun.split_once('_') {
            Some((first, rest)) if every_type.qualifiers.iter().any(|each| each == first) => rest,
            _ => noun,
        };
        let singular = unqualified.strip_suffix('s').unwrap_or(unqualified);
        let with_block = format!("{block}_{noun}");
        [noun, unqualified, singular, &with_block]
            .into_iter()
            .any(is_for_it)
    }
}

/// Whether a noun, such as `bucket` or `storage_bucket`, is the end of a resource's type.
fn is_named_after(noun: &str, resource: &Identity<'_>) -> bool {
    let start = resource.family.strip_suffix(noun);
    start.is_some_and(|start| start.ends_with('_'))
}

/// Whether a value is an ID that the service made up, which no attribute holds by chance.
fn is_generated_id(attribute: &Attribute, named: &Identity<'_>) -> bool {
    const SHORTEST: usize = 8;
    let text = &*attribute.text;
    // A setting's ID is often the name of what it configures, and then stands in an attribute too.
    let mut own_attributes = named.instance.attributes.iter();
    let is_repeated = own_attributes.any(|own| *own.text == *text && &*own.path != "id");
    named.id == Some(text)
        && form_of(text).is_none()
        && text.len() >= SHORTEST
        && text.contains(|c: char| c.is_ascii_digit())
        && named.scope.parts().all(|part| part != text)
        && !is_repeated
}
