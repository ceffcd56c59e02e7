//! Tells the lints which of Bevy's types stay behind when the host changes.

use bevy_ecs_0_19::{component::Component, system::Local, world::FromWorld};
use bevy_time_0_19::{Fixed, Real, Stopwatch, Time, Timer, Virtual};
use serde::Serialize;

use crate::lint::{Clock, Countdown, Has, OwnClock, Stored, StoredAsSerde, SystemLocal};

impl<T: FromWorld + Send> Has<SystemLocal> for Local<'_, T> {}

impl<T: Component> Has<Stored> for T {}
impl<T: Component + Serialize> Has<StoredAsSerde> for T {}

impl Has<Countdown> for Timer {}
impl Has<Countdown> for Stopwatch {}

impl<T: Default> Has<Clock> for Time<T> {}
impl Has<OwnClock> for Time {}
impl Has<OwnClock> for Time<Fixed> {}
impl Has<OwnClock> for Time<Real> {}
impl Has<OwnClock> for Time<Virtual> {}
