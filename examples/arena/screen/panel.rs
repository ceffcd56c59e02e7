//! The words around the map: the round, the inventory, who hosts, and how the last migration went.

use ratatui::{
    style::Stylize,
    text::{Line, Span},
};
use torchpass::{Backup, Phase, Player, prelude::*};

use super::map;
use crate::{
    game::{Inventory, Item, Pawn, Round},
    news::{self, name},
};

pub const WIDTH: u16 = 30;

#[torchpass::check]
pub fn clock(cx: &Context) -> Line<'static> {
    let Some(round) = cx.get(Ref::<Round>::system()) else {
        return Line::default();
    };
    let left = round.ends.remaining(cx.now()).as_secs();
    let (number, minutes, seconds, coins) = (round.number, left / 60, left % 60, round.coins);
    format!(" Round {number}  {minutes}:{seconds:02}  Coins {coins} ").into()
}

#[torchpass::check]
pub fn inventory(cx: &Context) -> Line<'static> {
    let Some(inventory) = cx.get(Ref::<Inventory>::player(cx.me())) else {
        return Line::default();
    };
    let slot = |item: Option<Item>| item.map_or("_ ".into(), map::glyph);
    let mut line = Line::from(" Bag ");
    line.extend((0..Inventory::BAG_SIZE).map(|index| slot(inventory.bag.get(index).copied())));
    line.extend([" Key ".into(), slot(inventory.has_key.then_some(Item::Key))]);
    line
}

#[torchpass::check]
pub fn lines(
    cx: &Context,
    phase: Phase,
    heirs: &[PlayerId],
    backups: &[Backup],
) -> Vec<Line<'static>> {
    let mut lines = vec![
        fact("State", state(phase)),
        fact(
            "Host",
            format!("{}, epoch {}", name(cx, cx.host()), cx.epoch()),
        ),
        fact("Tick", cx.tick().to_string()),
    ];
    // The ages come from the host, and stand still without one.
    if !backups.is_empty() && phase != Phase::Stranded {
        let mut line = fact("Backup", "");
        line.extend(backups.iter().map(|it| backup(cx, it)));
        lines.push(line);
    }
    lines.extend([Line::default(), " Last migration".bold().into()]);
    match cx.last_migration() {
        Some(last) => {
            lines.extend(news::migration(cx, last).map(|(label, value)| fact(label, value)))
        }
        None => lines.push(" None yet: press h".into()),
    }
    lines.push(Line::default());
    lines.push(" Name  Score   Ping  Role".bold().into());
    lines.extend(cx.players().filter_map(|p| player(cx, p, heirs)));
    lines
}

fn fact(label: &str, value: impl Into<Span<'static>>) -> Line<'static> {
    vec![format!(" {label:<7}").cyan(), value.into()].into()
}

fn state(phase: Phase) -> Span<'static> {
    let words = news::state(phase);
    match phase {
        Phase::Playing => words.green(),
        Phase::Electing | Phase::Stranded => words.light_red(),
        _ => words.yellow(),
    }
}

fn backup(cx: &Context, backup: &Backup) -> Span<'static> {
    let age = backup.age.map(|age| format!("{:.1}s", age.as_secs_f32()));
    let text = format!(
        "{} {}  ",
        name(cx, backup.heir),
        age.as_deref().unwrap_or("none")
    );
    if backup.is_late {
        text.light_red()
    } else {
        text.into()
    }
}

fn player(cx: &Context, player: Player, heirs: &[PlayerId]) -> Option<Line<'static>> {
    let id = player.id();
    let pawn = cx.get(Ref::<Pawn>::player(id))?;
    let me = if id == cx.me() { "me" } else { "" };
    let ping = player.ping().map(|ping| format!("{} ms", ping.as_millis()));
    let role = news::role(cx, id, heirs);
    let (score, ping) = (pawn.score, ping.unwrap_or_default());
    let figures = format!(" {me:<3}{score:>5}{ping:>7}  {role}");
    Some(vec![" ".into(), map::badge(pawn, name(cx, id)), figures.into()].into())
}
