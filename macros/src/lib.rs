//! The derives, attributes and lints of torchpass. Use them through the `torchpass` crate.
