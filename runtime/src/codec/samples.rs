//! Made-up values of a type, which between them fill each option and collection and take each variant.

use serde::de::DeserializeOwned;

pub(crate) use super::trace::ZeroRefusal;
use super::{trace::Walk, tree::Node};

/// How much of a type its samples show.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage {
    Whole,
    /// It reads itself in a way that depends on the data, or it refused a sample.
    Partial,
}

/// Gives `each` every sample, with the names of the types that were asked for to build it.
pub(crate) fn for_each<T: DeserializeOwned>(
    zero_refusals: &'static [ZeroRefusal],
    each: &mut dyn FnMut(T, &[&'static str]),
) -> Coverage {
    let (mut walk, mut root) = (Walk::for_samples(zero_refusals), Node::default());
    // A pass that meets a dead end loses what it had built, so the first round only finds those.
    walk.explore::<T>(&mut root, &mut |_, _| {});
    root.reopen();
    let mut has_failed = false;
    walk.explore(&mut root, &mut |sample, met| match sample {
        Some(sample) => each(sample, met),
        None => has_failed = true,
    });
    // Floats alone, such as a unit vector, hide nothing even if they refuse our numbers.
    if (has_failed || walk.is_blind()) && root.float_words().is_none() {
        Coverage::Partial
    } else {
        Coverage::Whole
    }
}
