//! Draws the part of the map that is around this player.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Stylize},
    text::Span,
};
use torchpass::prelude::*;

use crate::game::{
    Door, Fog, Item, Pawn, Pickup, Unit, in_view,
    level::{self, Cell, Tile},
};

/// Two columns make a square.
const CELL_WIDTH: u16 = 2;
/// The whole map, with a frame around it.
pub const WIDTH: u16 = level::WIDTH as u16 * CELL_WIDTH + 2;
pub const HEIGHT: u16 = level::HEIGHT as u16 + 2;

#[torchpass::check]
pub fn draw(buffer: &mut Buffer, area: Rect, cx: &Context) {
    let own = cx.get(Ref::<Pawn>::player(cx.me()));
    let eye = own.map(|pawn| pawn.at).unwrap_or_default();
    let camera = Camera::centred_on(eye, area);
    let mut put = |cell: Cell, glyph: Span| camera.put(buffer, cell, &glyph);

    // Each layer covers those before it.
    let units = || in_view::<Unit>(cx);
    for unit in units() {
        put(unit.at.cell(), "· ".dark_gray());
    }
    for cell in Cell::all() {
        if let Some(glyph) = ground(cell) {
            put(cell, glyph);
        }
    }
    for door in in_view::<Door>(cx) {
        put(door.at, if door.is_open { "::" } else { "▒▒" }.yellow());
    }
    for pickup in in_view::<Pickup>(cx).filter(|pickup| !pickup.is_taken) {
        put(pickup.at, glyph(pickup.item));
    }
    for unit in units().filter(|unit| unit.is_angry) {
        put(unit.at.cell(), "× ".light_red().bold());
    }
    let present = cx.players().map(|player| Ref::<Pawn>::player(player.id()));
    for pawn in present.filter_map(|pawn| cx.get(pawn)) {
        put(pawn.at, badge(pawn, format!("P{}", pawn.number % 10)));
    }
    if Fog::is_down(cx) {
        for cell in Cell::all().filter(|&cell| Fog::hides(eye, cell)) {
            put(cell, ground(cell).unwrap_or("░░".into()).dark_gray());
        }
    }
    if let Some(pawn) = own {
        put(pawn.at, badge(pawn, "me".to_owned()));
    }
}

fn ground(cell: Cell) -> Option<Span<'static>> {
    match cell.tile() {
        Tile::Wall => Some("██".dark_gray()),
        Tile::Home => Some("░░".green()),
        _ => None,
    }
}

pub fn glyph(item: Item) -> Span<'static> {
    match item {
        Item::Gem => "◆ ".light_cyan(),
        Item::Star => "★ ".light_magenta(),
        Item::Key => "¶ ".light_yellow().bold(),
    }
}

/// The text, in the pawn's colour.
pub fn badge(pawn: &Pawn, text: String) -> Span<'static> {
    use Color::{LightBlue, LightCyan, LightGreen, LightMagenta, LightYellow, White};
    let colours = [
        White,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightGreen,
        LightCyan,
    ];
    let colour = colours[pawn.number as usize % colours.len()];
    text.black().bg(colour)
}

struct Camera {
    top_left: Cell,
    area: Rect,
}

impl Camera {
    /// As near to centred as it can be without looking past the map's edge.
    fn centred_on(cell: Cell, area: Rect) -> Self {
        let start = |centre: i16, shown: u16, whole: i16| {
            let shown = shown as i16;
            centre.saturating_sub(shown / 2).min(whole - shown).max(0)
        };
        let top_left = Cell {
            x: start(cell.x, area.width / CELL_WIDTH, level::WIDTH),
            y: start(cell.y, area.height, level::HEIGHT),
        };
        Self { top_left, area }
    }

    fn put(&self, buffer: &mut Buffer, cell: Cell, glyph: &Span) {
        let offset = |at: i16, start: i16| u16::try_from(at.checked_sub(start)?).ok();
        if let Some(column) = offset(cell.x, self.top_left.x)
            && let Some(row) = offset(cell.y, self.top_left.y)
            && column < self.area.width / CELL_WIDTH
            && row < self.area.height
        {
            let (x, y) = (self.area.x + column * CELL_WIDTH, self.area.y + row);
            buffer.set_span(x, y, glyph, CELL_WIDTH);
        }
    }
}
