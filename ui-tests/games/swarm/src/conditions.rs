use super::*;

pub fn leads(session: Option<Res<Session>>) -> bool {
    match session {
        Some(game) => game.is_host() && !game.is_paused(),
        None => false,
    }
}

pub fn is_alone(session: Option<Res<Session>>) -> bool {
    session.is_none()
}

pub fn offline_or_host(session: Option<Res<Session>>) -> bool {
    session.is_none_or(|it| it.is_host())
}

pub fn host_in(state: InGame) -> impl SystemCondition<()> {
    IntoSystem::into_system(is_host.and_then(in_state(state)))
}

pub fn host_only<M>(
    systems: impl IntoScheduleConfigs<bevy::ecs::system::ScheduleSystem, M>,
) -> bevy::ecs::schedule::ScheduleConfigs<bevy::ecs::system::ScheduleSystem> {
    systems.run_if(is_host)
}
