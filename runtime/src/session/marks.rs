//! Tells the lints which types, and so which `is_host` and which `invoke`, are ours.

use super::{Call, Context, Driver, MigratableHooks};
use crate::{
    lint::{Authority, Has, Hooks, Migrates, Scheduler, Watched},
    schema::Migratable,
};

/// Marks a type whose `is_host()` speaks of this machine, so that the lints treat what it guards as
/// host-only code.
pub trait KnowsHost {}

impl<T: KnowsHost> Has<Authority> for T {}

impl KnowsHost for Context<'_> {}
impl KnowsHost for Driver {}
impl Has<Scheduler> for Context<'_> {}
impl<T: Migratable> Has<Migrates> for T {}
impl<T: MigratableHooks> Has<Hooks> for T {}

impl<T, const RPC: u64, const LINT: u8> Has<Watched<RPC, LINT>> for Call<T> where
    T: Has<Watched<RPC, LINT>>
{
}
