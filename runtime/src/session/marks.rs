//! Tells the lints which `is_host` and which `invoke` are ours.

use super::{Context, Driver};
use crate::lint::{Authority, Has, Scheduler};

impl Has<Authority> for Context<'_> {}
impl Has<Authority> for Driver {}
impl Has<Scheduler> for Context<'_> {}
