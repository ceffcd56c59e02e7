//! Tells the lints which `is_host` and which `invoke` are ours.

use super::{Context, Driver};
use crate::lint::{Authority, Has, Scheduler};

/// Marks a type whose `is_host()` speaks of this machine, so that the lints treat what it guards as
/// host-only code.
pub trait KnowsHost {}

impl<T: KnowsHost> Has<Authority> for T {}

impl KnowsHost for Context<'_> {}
impl KnowsHost for Driver {}
impl Has<Scheduler> for Context<'_> {}
