//! Embers, in a window. With no argument it opens at its menu; with a ticket it joins.

mod controls;
mod menu;
mod view;

use bevy::prelude::*;
use bevy_torchpass::prelude::*;

fn main() -> AppExit {
    let ticket = match std::env::args()
        .nth(1)
        .map(|it| it.parse::<Ticket>())
        .transpose()
    {
        Ok(ticket) => ticket,
        Err(error) => {
            eprintln!("{error}\nusage: embers [TICKET]");
            return AppExit::error();
        }
    };
    let window = Window {
        title: "Embers".into(),
        resolution: view::SIZE.into(),
        ..default()
    };
    let windows = WindowPlugin {
        primary_window: Some(window),
        ..default()
    };

    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins.set(windows),
        embers::rules,
        view::plugin,
        menu::plugin,
        controls::plugin,
    ))
    .insert_resource(menu::Invitation(ticket));
    app.run()
}
