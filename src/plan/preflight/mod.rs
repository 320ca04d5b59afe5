//! Decides whether a unit may be applied, or would start from nothing while its state lies
//! elsewhere.
