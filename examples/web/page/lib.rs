//! The arena on a web page. Its rules and its words are the terminal's: this only draws and listens.
#![cfg(target_family = "wasm")]

mod address;
mod controls;
mod dom;
#[path = "../../arena/game/mod.rs"]
mod game;
mod map;
#[path = "../../arena/news.rs"]
#[expect(dead_code, reason = "every link here is relayed, which is no news")]
mod news;
mod panel;

use anyhow::Context as _;
use torchpass::{Phase, RelayStatus, Relays, prelude::*};
use wasm_bindgen::prelude::wasm_bindgen;

use controls::{Action, Controls};
use game::Round;
use map::Map;
use news::News;

const UNITS: u32 = 200;

/// This tab's place in a game.
#[wasm_bindgen]
pub struct Arena {
    session: Session,
    controls: Controls,
    map: Map,
    news: News,
    /// Why the game is over.
    ending: Option<String>,
}

/// Joins the game in the page's address, or else hosts. If it cannot, the page says why.
#[wasm_bindgen]
pub fn start(relay: String) -> Option<Arena> {
    console_error_panic_hook::set_once();
    let config = Config::default().relays(Relays::Own(vec![relay]));
    let session = open(config)
        .inspect_err(|error| panel::notice("Cannot join", &error.to_string(), &["new"]));
    Some(Arena {
        session: session.ok()?,
        controls: Controls::listen(),
        map: Map::new(),
        news: News::default(),
        ending: None,
    })
}

fn open(config: Config) -> anyhow::Result<Session> {
    Ok(match address::ticket() {
        Some(ticket) => Session::join(game::arena(), &ticket?, config)?,
        None if address::asks_for_fog() => game::host_in_fog(config, UNITS)?,
        None => game::host(config, UNITS)?,
    })
}

#[wasm_bindgen]
impl Arena {
    /// One frame, at `now_ms` by the page's clock.
    pub fn frame(&mut self, now_ms: f64) {
        self.update();
        for action in self.controls.take(now_ms) {
            let done = self.act(action);
            self.news.report(done);
        }
        self.show_notice();
        panel::show(&mut self.session, &self.news);
        if let Some(cx) = self.session.cx() {
            self.map.draw(&cx);
        }
    }
}

#[torchpass::check]
impl Arena {
    fn update(&mut self) {
        let events = self.session.update();
        self.news.follow_download(&events);
        if let Some(mut cx) = self.session.cx() {
            panel::show_tick(&events, &cx);
            game::follow(&events, &mut cx);
            self.news.follow(&events, &cx);
        }
        for event in &events {
            match event {
                Event::TicketChanged { ticket, .. } => {
                    dom::input("invitation").set_value(&address::invitation(ticket));
                    let has_others = !self.session.candidates().is_empty();
                    address::remember(has_others.then_some(ticket));
                }
                Event::Ended { reason, .. } => {
                    self.ending = Some(format!("{reason}{}", news::attempts(&events)))
                }
                _ => {}
            }
        }
    }

    fn act(&mut self, action: Action) -> anyhow::Result<()> {
        match action {
            _ if self.ending.is_some() => {}
            Action::Walk(direction) => game::walk(&mut self.cx()?, direction),
            Action::Coin => _ = self.cx()?.send(Ref::system(), Round::drop_coin()),
            Action::HandOver => self.session.hand_over(None)?,
            Action::PlayOn => self.session.play_on()?,
            Action::Leave => self.session.leave(),
        }
        Ok(())
    }

    fn cx(&mut self) -> anyhow::Result<Context<'_>> {
        self.session.cx().context("still joining")
    }

    fn show_notice(&mut self) {
        let was_in = self.session.cx().is_some();
        match (&self.ending, self.session.phase(), self.session.relay()) {
            (Some(reason), ..) if was_in => {
                panel::notice("The game is over", reason, &["again", "new"])
            }
            (Some(reason), ..) => panel::notice("Cannot join", reason, &["again", "new"]),
            (_, Phase::Stranded, _) => {
                panel::notice("Stranded", self.news.stranded(), &["play-on"])
            }
            (.., Some(RelayStatus::Failed(error))) => {
                panel::notice(
                    "No relay",
                    &format!("{error}.\nNobody can be reached until it is back."),
                    &[],
                );
            }
            (_, Phase::Joining, _) => {
                let share = self
                    .news
                    .download()
                    .map(|share| format!("{:.0}% of the world has come.", share * 100.0));
                panel::notice(
                    "Joining",
                    share.as_deref().unwrap_or("Looking for the others."),
                    &["new"],
                );
            }
            _ => panel::clear_notice(),
        }
    }
}
