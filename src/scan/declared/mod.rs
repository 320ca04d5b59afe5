//! What the `moved`, `removed` and `acknowledged` blocks mean to a scan. It is all pure.
//!
//! `routes` follows the blocks from one orphan to its fate, and `ruling` collects all that they say
//! of it. `settle` adds what depends on the orphans' resources, and `advice` lays the result over
//! the advice that history gives. `validate` finds what is wrong with the blocks whatever the
//! buckets hold. Which blocks are merged, and since when, is for `gather::block_dates` to say.

pub(super) mod advice;
pub(super) mod declaration;
pub(super) mod mistake;
pub(super) mod routes;
pub(super) mod ruling;
pub(super) mod settle;
#[cfg(test)]
mod tests;
pub(super) mod validate;
