//! The texts other than its IDs by which others refer to a resource, such as its host name.

use super::attributes::Attribute;
use super::full_name::normalize;
use super::identity::Identity;
use super::resource_types::TABLE;
use std::net::Ipv4Addr;

impl Identity<'_> {
    /// Returns the texts that mean it wherever they stand, with no scheme such as `https://`.
    pub fn other_names(&self) -> Vec<String> {
        let attributes = &self.instance.attributes;
        let listed = self.facts.also_named.iter();
        let mut names: Vec<&str> = listed.filter_map(|path| attributes.get(path)).collect();
        // Every network may have a 10.0.0.5.
        names.retain(|name| !name.parse::<Ipv4Addr>().is_ok_and(|it| it.is_private()));
        let hosts = attributes.iter().filter(|each| self.is_own_host(each));
        names.extend(hosts.map(|host| &*host.text));

        let plain = |name: &str| without_scheme(&normalize(name)).to_string();
        let mut names: Vec<String> = names.into_iter().map(plain).collect();
        names.extend(self.facts.spellings.iter().filter_map(|it| self.spell(it)));
        names
    }

    /// Whether an attribute is the host or the URL that its cloud has given it. An attribute such
    /// as `endpoint` may also be another resource's, so the value must hold this one's name.
    fn is_own_host(&self, attribute: &Attribute) -> bool {
        let every_type = &TABLE.every_type;
        let mut endings = every_type.host_endings.iter();
        let is_for_host =
            !attribute.path.contains('.') && endings.any(|ending| attribute.path.ends_with(ending));
        if !is_for_host || self.id == Some(&attribute.text) {
            return false;
        }
        let location = without_scheme(&attribute.text);
        let host = location.split(['/', ':']).next().unwrap_or_default();
        let mut domains = every_type.cloud_domains.iter();
        let end_of_id = self.id.and_then(|id| id.rsplit(['/', ':']).next());
        let mut own_names = self.name.into_iter().chain(end_of_id);
        domains.any(|domain| host.ends_with(domain))
            && own_names.any(|name| has_word(location, name))
    }

    /// Fills in one of the table's `spellings`, unless an attribute that it needs is not set.
    fn spell(&self, spelling: &str) -> Option<String> {
        let mut text = String::new();
        // Literal text and the names of attributes take turns.
        for (position, piece) in spelling.split(['{', '}']).enumerate() {
            text += match position % 2 {
                0 => piece,
                _ => self.instance.attributes.get(piece)?,
            };
        }
        Some(text)
    }
}

fn without_scheme(url: &str) -> &str {
    url.rsplit("://").next().unwrap_or_default()
}

/// Whether a text holds a word with no letter or digit next to it.
fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + word.len()..].starts_with(char::is_alphanumeric)
    })
}
