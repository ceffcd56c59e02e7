//! The rules of torchpass's lints, for its macros and for `cargo torchpass`. Any release may change them.
//!
//! Both ways in take the same two steps, one on a single item and the other on a whole workspace:
//!
//! 1. [`Program::survey`] finds the functions and their calls, and so which machines run each.
//! 2. [`Program::probe`] adds *probes* to each body: dead code that has the compiler warn if the types
//!    turn out to be at fault. `runtime/src/lint` is their other half.
//!
//! Each step is a `walk` of the bodies, which applies the `rules` on its way.

mod attributes;
mod code;
mod fault;
mod known;
pub mod marks;
mod pass;
mod probe;
mod program;
mod rules;
mod syntax;
mod walk;

pub use attributes::{PASS_VARIABLE, Pass, is_declaration, is_ours};
pub use code::{Allowed, Lint, Subject};
pub use fault::Message;
pub use pass::Probed;
pub use program::{Chain, Crate, CrateId, Extent, FunctionId, Link, Program};
