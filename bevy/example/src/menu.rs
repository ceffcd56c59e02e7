//! The menu. A host can quit to it while the others play on, and join them again from it.

use bevy::{prelude::*, text::TextBounds};
use bevy_torchpass::prelude::*;
use embers::Screen;

use crate::{
    controls::Switches,
    view::{FAINT, FLAME, INK, MIDDLE, text},
};

/// The ticket from the command line, and then that of the last game.
#[derive(Resource)]
pub struct Invitation(pub Option<Ticket>);

/// How the last game ended, or why it could not start.
#[derive(Resource, Default)]
struct News(String);

#[derive(Component)]
struct NewsLine;

pub fn plugin(app: &mut App) {
    app.init_resource::<News>()
        .add_systems(Startup, join)
        .add_systems(OnEnter(Screen::Menu), draw)
        .add_systems(
            Update,
            (
                choose.run_if(in_state(SessionPhase::Offline)),
                show_news,
                quit,
            ),
        )
        .add_observer(follow_session)
        .add_observer(|failed: On<StartFailed>, mut news: ResMut<News>| {
            news.0 = failed.error.to_string()
        });
}

fn draw(invitation: Res<Invitation>, mut commands: Commands) {
    let line = |words, size, color, y| {
        (
            text(words, size, color, MIDDLE.with_y(y)),
            DespawnOnExit(Screen::Menu),
        )
    };
    let join = if invitation.0.is_some() { INK } else { FAINT };
    commands.spawn(line("EMBERS", 56.0, FLAME, 110.0));
    commands.spawn(line("1  host a game  ", 18.0, INK, 20.0));
    commands.spawn(line("2  play alone   ", 18.0, INK, -10.0));
    commands.spawn(line("3  join the game", 18.0, join, -40.0));
    commands.spawn((
        line("", 13.0, FAINT, -120.0),
        TextBounds::new_horizontal(700.0),
        NewsLine,
    ));
}

fn choose(keys: Res<ButtonInput<KeyCode>>, switches: Res<Switches>, mut commands: Commands) {
    if keys.just_pressed(KeyCode::Digit1) {
        commands.host_game(switches.config());
    } else if keys.just_pressed(KeyCode::Digit2) {
        commands.host_game(Config::default().offline());
    } else if keys.just_pressed(KeyCode::Digit3) {
        commands.run_system_cached(join);
    }
}

fn join(
    invitation: Res<Invitation>,
    switches: Res<Switches>,
    mut news: ResMut<News>,
    mut commands: Commands,
) {
    news.0 = match invitation.0.clone() {
        Some(ticket) => {
            commands.join_game(ticket, switches.config());
            "Joining...".into()
        }
        None => "To join a friend, start with their ticket: embers TICKET".into(),
    };
}

fn quit(keys: Res<ButtonInput<KeyCode>>, mut next: ResMut<NextState<Screen>>) {
    if keys.just_pressed(KeyCode::Escape) {
        NextState::set_if_neq(&mut next, Screen::Menu);
    }
}

fn show_news(news: Res<News>, mut line: Single<&mut Text2d, With<NewsLine>>) {
    if line.0 != news.0 {
        line.0.clone_from(&news.0);
    }
}

fn follow_session(
    event: On<SessionEvent>,
    mut invitation: ResMut<Invitation>,
    mut news: ResMut<News>,
) {
    match &*event {
        SessionEvent::TicketChanged { ticket, .. } => {
            println!("to join: embers {ticket}");
            invitation.0 = Some(ticket.clone());
        }
        SessionEvent::Ended { reason, .. } => news.0 = reason.to_string(),
        _ => {}
    }
}
