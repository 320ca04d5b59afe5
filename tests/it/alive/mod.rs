//! What counts as alive, and so stands in the way of a destroy. docs/in-use.md has the rules.

mod backends;
mod imports;
mod kept;
mod other_buckets;
mod readers;
mod scene;
mod second_look;
