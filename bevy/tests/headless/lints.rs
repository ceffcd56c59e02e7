//! The lints on Bevy systems. They are deprecation warnings, so this file compiles only if each one
//! that is expected fires, and no other.

#![deny(deprecated, unfulfilled_lint_expectations)]
#![expect(dead_code, reason = "compiling them is the test")]

use crate::prelude::*;

#[derive(Component, Migratable, Default)]
struct Boss {
    #[sync]
    health: u32,
    rage: u32,
}

#[expect(deprecated)]
#[torchpass::check(host)]
fn a_host_only_system_may_not_write_a_plain_field(mut bosses: Query<&mut Boss>) {
    for mut boss in &mut bosses {
        boss.rage += 1;
    }
}

#[expect(deprecated)]
#[torchpass::check]
fn nor_may_code_under_a_host_check(mut boss: Single<&mut Boss>, session: Res<Session>) {
    if session.is_host() {
        boss.rage += 1;
    }
}

#[torchpass::check(host)]
fn it_may_write_a_synced_field(mut boss: Single<&mut Boss>) {
    boss.health += 1;
}

#[torchpass::check]
fn other_systems_may_write_a_plain_field(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

#[expect(deprecated)]
#[torchpass::check]
fn a_step_may_not_write_what_is_not_predicted(mut boss: Single<&mut Boss, With<Stepping>>) {
    boss.health += 1;
}

#[torchpass::check(host)]
fn unless_it_is_host_only(mut boss: Single<&mut Boss, With<Stepping>>) {
    boss.health += 1;
}

#[torchpass::check(host)]
fn a_local_can_be_allowed_where_it_stands(#[torchpass(allow(TP010))] mut logged: Local<bool>) {
    *logged = true;
}
