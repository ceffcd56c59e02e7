//! What the browser tests run beside the arena: tests that a 64-bit program passes too, and a bare session.
#![cfg(target_family = "wasm")]

#[path = "../../tests/data"]
#[expect(
    dead_code,
    unused_imports,
    reason = "only some of their tests run here"
)]
mod data {
    pub mod bad_files;
    pub mod golden;
    pub mod handles;
    pub mod saved_games;
    pub mod support;
    pub mod widths;
}

use data::{bad_files, golden, handles, saved_games, support, widths};
use saved_games::Quest;
use torchpass::{Identity, Relays, Snapshot, prelude::*};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn report_panics() {
    console_error_panic_hook::set_once();
}

/// Panics unless the golden saves load whole, and are written again as they were.
#[wasm_bindgen]
pub fn check_golden_saves() {
    golden::format_1_loads_with_everything_in_it();
    golden::format_2_loads_with_what_it_added();
    golden::format_2_is_written_as_it_always_was();
}

/// Panics unless the limits and the wire are as on a 64-bit machine.
#[wasm_bindgen]
pub fn check_widths() {
    widths::the_memory_limit_falls_in_the_same_place_on_every_machine();
    widths::every_machine_has_the_same_schema();
}

/// Tries to write a saved game to a file.
#[wasm_bindgen]
pub fn save_to_file() -> Result<(), JsError> {
    Ok(Snapshot::from_bytes(golden::FORMAT_1)?.save("game.save")?)
}

/// The player whose key is kept at `path`.
#[wasm_bindgen]
pub fn player_at(path: &str) -> Result<String, JsError> {
    Ok(Identity::load_or_create(path)?.player().to_string())
}

/// A session with the default identity, which the page updates as it likes.
#[wasm_bindgen]
pub struct Player(Session);

#[wasm_bindgen]
impl Player {
    /// Joins with a ticket, and hosts without.
    #[wasm_bindgen(constructor)]
    pub fn new(relay: Option<String>, ticket: Option<String>) -> Result<Self, JsError> {
        let config = config(relay);
        Ok(Self(match ticket {
            Some(ticket) => Session::join(saved_games::game(), &ticket.parse()?, config)?,
            None => Session::host(saved_games::game(), config)?,
        }))
    }

    /// Hosts an empty game with this name.
    pub fn named(relay: Option<String>, name: &str) -> Result<Self, JsError> {
        Ok(Self(Session::host(Game::new(name, "1"), config(relay))?))
    }

    /// Returns the milliseconds until the next.
    pub fn update(&mut self) -> f64 {
        self.0.update();
        self.0.next_update_in().as_secs_f64() * 1000.0
    }

    /// This player.
    pub fn me(&self) -> String {
        self.0.me().to_string()
    }

    /// What joins its game.
    pub fn ticket(&self) -> Option<String> {
        Some(self.0.ticket()?.to_string())
    }

    /// How many could take over.
    pub fn heirs(&self) -> usize {
        self.0.heirs().len()
    }

    /// Why it took over, if it has.
    pub fn took_over(&self) -> Option<String> {
        let migration = self.0.last_migration().filter(|_| self.0.is_host())?;
        Some(format!("{:?}", migration.reason))
    }

    /// Asks the host to ring the bell.
    pub fn ring(&mut self) {
        if let Some(mut cx) = self.0.cx() {
            cx.send(Ref::system(), Quest::ring(1));
        }
    }

    /// How often it has been rung.
    pub fn rung(&mut self) -> Option<u32> {
        Some(self.0.cx()?.get(Ref::<Quest>::system())?.bells_rung)
    }
}

fn config(relay: Option<String>) -> Config {
    Config::default().relays(relay.map_or(Relays::None, |url| Relays::Own(vec![url])))
}
