//! The `moved`, `removed` and `acknowledged` blocks, and `declare`, which writes them.
