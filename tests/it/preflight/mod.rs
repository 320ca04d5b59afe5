//! The hook that stops a renamed unit from starting from nothing.
