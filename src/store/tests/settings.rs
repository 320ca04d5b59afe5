//! Backend settings and variables, as the tables of tests write them.

use crate::backend::Setting;
use crate::base::Environment;
use crate::store::connection::Connection;

pub type Pairs<'a> = &'a [(&'static str, &'a str)];

/// Returns a unit's settings. A name such as `endpoints.s3` is a part of an argument.
pub fn connection(arguments: Pairs<'_>) -> Connection {
    let mut connection = Connection::default();
    let all = &mut connection.settings.arguments;
    for &(name, text) in arguments {
        let text = Setting::Text(text.into());
        let Some((argument, part)) = name.split_once('.') else {
            all.insert(name, text);
            continue;
        };
        let empty = || Setting::Map(Default::default());
        if let Setting::Map(parts) = all.entry(argument).or_insert_with(empty) {
            parts.insert(part.into(), text);
        }
    }
    connection
}

pub fn environment(variables: Pairs<'_>) -> Environment {
    variables.iter().copied().collect()
}
