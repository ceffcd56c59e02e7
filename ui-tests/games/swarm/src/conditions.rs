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
