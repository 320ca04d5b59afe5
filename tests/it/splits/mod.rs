//! Moving some resources between units, and verifying a move.
