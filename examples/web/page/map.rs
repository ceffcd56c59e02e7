//! Draws the map on the canvas.

use torchpass::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use crate::{
    dom,
    game::{
        Door, Fog, Item, Pawn, Pickup, Unit, in_view,
        level::{self, Cell, Tile},
    },
};

const CELL_PIXELS: f64 = 32.0;
const PAWN_COLOURS: [&str; 6] = [
    "#ffffff", "#ffd75e", "#7db4ff", "#ff9bf0", "#8ef08e", "#7ff0f0",
];

pub struct Map(CanvasRenderingContext2d);

#[torchpass::check]
impl Map {
    pub fn new() -> Self {
        let canvas: HtmlCanvasElement = dom::element("map").unchecked_into();
        canvas.set_width((f64::from(level::WIDTH) * CELL_PIXELS) as u32);
        canvas.set_height((f64::from(level::HEIGHT) * CELL_PIXELS) as u32);
        let context = canvas
            .get_context("2d")
            .ok()
            .flatten()
            .expect("a new canvas has one");
        let context: CanvasRenderingContext2d = context.unchecked_into();
        context.set_text_align("center");
        context.set_text_baseline("middle");
        context.set_font(&format!("bold {}px sans-serif", CELL_PIXELS * 0.85));
        Self(context)
    }

    /// Each layer covers those before it.
    pub fn draw(&self, cx: &Context) {
        let whole = (f64::from(level::WIDTH), f64::from(level::HEIGHT));
        self.0
            .clear_rect(0.0, 0.0, whole.0 * CELL_PIXELS, whole.1 * CELL_PIXELS);
        for cell in Cell::all() {
            match cell.tile() {
                Tile::Wall => self.square(middle(cell), 1.0, "#3b4252"),
                Tile::Home => self.square(middle(cell), 1.0, "#23513a"),
                _ => {}
            }
        }
        for door in in_view::<Door>(cx) {
            self.square(
                middle(door.at),
                if door.is_open { 0.3 } else { 1.0 },
                "#b8902d",
            );
        }
        for pickup in in_view::<Pickup>(cx).filter(|pickup| !pickup.is_taken) {
            let (glyph, colour) = look(pickup.item);
            self.write(middle(pickup.at), glyph, colour);
        }
        for unit in in_view::<Unit>(cx) {
            if unit.is_angry {
                self.write(unit.at.in_cells(), "×", "#ff6b6b");
            } else {
                self.square(unit.at.in_cells(), 0.15, "#76809a");
            }
        }
        let present = cx.players().map(|player| Ref::<Pawn>::player(player.id()));
        present
            .filter_map(|pawn| cx.get(pawn))
            .for_each(|pawn| self.pawn(pawn));

        let Some(own) = cx.get(Ref::<Pawn>::player(cx.me())) else {
            return;
        };
        if Fog::is_down(cx) {
            for cell in Cell::all().filter(|&cell| Fog::hides(own.at, cell)) {
                let colour = if cell.tile() == Tile::Wall {
                    "#22262f"
                } else {
                    "#08090c"
                };
                self.square(middle(cell), 1.0, colour);
            }
        }
        self.square(middle(own.at), 1.25, "#ffffff");
        self.pawn(own);
    }

    fn pawn(&self, pawn: &Pawn) {
        self.square(
            middle(pawn.at),
            1.0,
            PAWN_COLOURS[pawn.number as usize % PAWN_COLOURS.len()],
        );
        self.write(middle(pawn.at), &(pawn.number % 10).to_string(), "#14161c");
    }

    fn square(&self, (x, y): (f64, f64), side: f64, colour: &str) {
        let corner = |middle: f64| (middle - side / 2.0) * CELL_PIXELS;
        self.0.set_fill_style_str(colour);
        self.0
            .fill_rect(corner(x), corner(y), side * CELL_PIXELS, side * CELL_PIXELS);
    }

    fn write(&self, (x, y): (f64, f64), text: &str, colour: &str) {
        self.0.set_fill_style_str(colour);
        let _ = self
            .0
            .fill_text(text, x * CELL_PIXELS, (y + 0.05) * CELL_PIXELS);
    }
}

/// An item's glyph and colour.
pub fn look(item: Item) -> (&'static str, &'static str) {
    match item {
        Item::Gem => ("◆", "#6fe3f0"),
        Item::Star => ("★", "#f08ef0"),
        Item::Key => ("¶", "#ffd75e"),
    }
}

fn middle(cell: Cell) -> (f64, f64) {
    (f64::from(cell.x) + 0.5, f64::from(cell.y) + 0.5)
}
