//! Keys, and the buttons that stand for them on a touch screen.

use std::{cell::RefCell, mem, rc::Rc};

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Event, EventTarget, KeyboardEvent};

use crate::{dom, game::level::Direction};

const STEP_MS: f64 = 110.0;
/// Longer, so that a tap is one step.
const FIRST_STEP_MS: f64 = 200.0;

/// Each action's button, and its keys.
const BINDINGS: [(Action, &str, &[&str]); 8] = [
    (Action::Walk(Direction::Up), "up", &["arrowup", "w"]),
    (Action::Walk(Direction::Left), "left", &["arrowleft", "a"]),
    (Action::Walk(Direction::Down), "down", &["arrowdown", "s"]),
    (
        Action::Walk(Direction::Right),
        "right",
        &["arrowright", "d"],
    ),
    (Action::Coin, "coin", &["c"]),
    (Action::HandOver, "hand-over", &["h"]),
    (Action::PlayOn, "play-on", &["p"]),
    (Action::Leave, "leave", &["q"]),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Walk(Direction),
    Coin,
    HandOver,
    PlayOn,
    Leave,
}

#[derive(Default)]
struct Presses {
    new: Vec<Action>,
    /// The walks that are held down, the latest last.
    held: Vec<Action>,
}

impl Presses {
    fn press(&mut self, action: Action) {
        self.release(action);
        self.new.push(action);
        if matches!(action, Action::Walk(_)) {
            self.held.push(action);
        }
    }

    fn release(&mut self, action: Action) {
        self.held.retain(|&held| held != action);
    }
}

#[derive(Default)]
pub struct Controls {
    presses: Rc<RefCell<Presses>>,
    listeners: Vec<EventListener>,
    next_step_ms: f64,
}

impl Controls {
    pub fn listen() -> Self {
        let mut controls = Self::default();
        let window = dom::window();
        controls.on(&window, "keydown", |presses, event| {
            let key: &KeyboardEvent = event.unchecked_ref();
            if let Some(action) =
                action_of(key).filter(|_| !(key.ctrl_key() || key.meta_key() || key.alt_key()))
            {
                // Or the arrows would scroll.
                event.prevent_default();
                if !key.repeat() {
                    presses.press(action);
                }
            }
        });
        controls.on(&window, "keyup", |presses, event| {
            if let Some(action) = action_of(event.unchecked_ref()) {
                presses.release(action);
            }
        });
        controls.on(&window, "blur", |presses, _| presses.held.clear());

        for (action, id, _) in BINDINGS {
            let button = dom::element(id);
            let is_held = matches!(action, Action::Walk(_));
            let press = if is_held { "pointerdown" } else { "click" };
            controls.on(&button, press, move |presses, _| presses.press(action));
            for release in ["pointerup", "pointerleave"] {
                controls.on(&button, release, move |presses, _| presses.release(action));
            }
        }
        controls
    }

    /// What was pressed since the last frame, or the next step of a walk that is held.
    pub fn take(&mut self, now_ms: f64) -> Vec<Action> {
        let mut presses = self.presses.borrow_mut();
        let mut actions = mem::take(&mut presses.new);
        if actions
            .iter()
            .any(|action| matches!(action, Action::Walk(_)))
        {
            self.next_step_ms = now_ms + FIRST_STEP_MS;
        } else if now_ms >= self.next_step_ms {
            self.next_step_ms = now_ms + STEP_MS;
            actions.extend(presses.held.last());
        }
        actions
    }

    fn on(
        &mut self,
        target: &EventTarget,
        kind: &'static str,
        act: impl Fn(&mut Presses, &Event) + 'static,
    ) {
        let (presses, options) = (
            Rc::clone(&self.presses),
            EventListenerOptions::enable_prevent_default(),
        );
        let heard = move |event: &Event| act(&mut presses.borrow_mut(), event);
        self.listeners.push(EventListener::new_with_options(
            target, kind, options, heard,
        ));
    }
}

fn action_of(event: &KeyboardEvent) -> Option<Action> {
    let key = event.key().to_lowercase();
    let (action, ..) = BINDINGS
        .iter()
        .find(|(.., keys)| keys.contains(&key.as_str()))?;
    Some(*action)
}
