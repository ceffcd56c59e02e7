//! The words around the map, and the notice that covers it.

use torchpass::{Player, prelude::*};

use crate::{
    dom::{set_shown, set_text},
    game::{self, Inventory, Item, Pawn, Round},
    map,
    news::{self, News, name},
};

/// Covers the map with a notice, and those of its buttons that have these ids.
pub fn notice(title: &str, text: &str, buttons: &[&str]) {
    set_text("notice-title", title);
    set_text("notice-text", text);
    for id in ["play-on", "again", "new"] {
        set_shown(id, buttons.contains(&id));
    }
    set_shown("notice", true);
}

pub fn clear_notice() {
    set_shown("notice", false);
}

/// Call it while the structs are exactly as the tick left them.
#[torchpass::check]
pub fn show_tick(events: &[Event], cx: &Context) {
    if events
        .iter()
        .any(|event| matches!(event, Event::Ticked { .. }))
    {
        set_text("tick", &format!("{}, epoch {}", cx.tick(), cx.epoch()));
        set_text("digest", &format!("{:016x}", game::digest(cx)));
    }
}

#[torchpass::check]
pub fn show(session: &mut Session, news: &News) {
    set_text("state", news::state(session.phase()));
    set_text("news", &Vec::from_iter(news.lines()).join("\n"));
    set_shown("invite", session.ticket().is_some());
    let heirs = session.heirs().to_vec();
    let Some(cx) = &session.cx() else { return };

    set_text("me", &name(cx, cx.me()));
    set_text("host", &name(cx, cx.host()));
    let names = Vec::from_iter(heirs.iter().map(|&heir| name(cx, heir))).join(", ");
    set_text("heirs", if names.is_empty() { "none" } else { &names });
    if let Some(last) = cx.last_migration() {
        let facts = news::migration(cx, last).map(|(label, fact)| format!("{label:<7}{fact}"));
        set_text("migration", &facts.join("\n"));
    }
    let players = cx.players().filter_map(|it| player(cx, it, &heirs));
    set_text("players", &Vec::from_iter(players).join("\n"));

    if let Some(round) = cx.get(Ref::<Round>::system()) {
        let left = round.ends.remaining(cx.now()).as_secs();
        set_text(
            "round",
            &format!("Round {}  {}:{:02}", round.number, left / 60, left % 60),
        );
        set_text("coins", &round.coins.to_string());
    }
    if let Some(inventory) = cx.get(Ref::<Inventory>::player(cx.me())) {
        let slot = |item: Option<Item>| item.map_or("_", |item| map::look(item).0);
        let bag = (0..Inventory::BAG_SIZE).map(|index| slot(inventory.bag.get(index).copied()));
        let key = slot(inventory.has_key.then_some(Item::Key));
        set_text(
            "bag",
            &format!("Bag {}  Key {key}", Vec::from_iter(bag).join(" ")),
        );
    }
}

fn player(cx: &Context, player: Player, heirs: &[PlayerId]) -> Option<String> {
    let id = player.id();
    let pawn = cx.get(Ref::<Pawn>::player(id))?;
    let ping = player.ping().map(|ping| format!("{} ms", ping.as_millis()));
    let (name, role) = (name(cx, id), news::role(cx, id, heirs));
    Some(format!(
        "{name:<5}{:>5}{:>8}  {role}",
        pawn.score,
        ping.unwrap_or_default()
    ))
}
