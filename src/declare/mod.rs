//! Writes blocks into `.tgorphan.hcl`, and takes out those that are done.
