//! Turns the `moved` and `removed` blocks into requests, and reviews them.
