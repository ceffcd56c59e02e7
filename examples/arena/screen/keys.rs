//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::game::level::Direction;

pub const HELP: [(&str, &str); 7] = [
    ("←↑↓→", "walk"),
    ("c", "coin"),
    ("t", "ticket"),
    ("b", "add bot"),
    ("h", "hand over"),
    ("k", "kill host"),
    ("q", "quit"),
];

pub enum Action {
    Walk(Direction),
    Coin,
    Ticket,
    AddBot,
    HandOver,
    KillHost,
    PlayOn,
    Quit,
}

impl Action {
    pub fn of(key: KeyEvent) -> Option<Self> {
        let code = match key.code {
            KeyCode::Char(letter) => KeyCode::Char(letter.to_ascii_lowercase()),
            other => other,
        };
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return code.is_char('c').then_some(Self::Quit);
        }
        Some(match code {
            KeyCode::Up | KeyCode::Char('w') => Self::Walk(Direction::Up),
            KeyCode::Left | KeyCode::Char('a') => Self::Walk(Direction::Left),
            KeyCode::Down | KeyCode::Char('s') => Self::Walk(Direction::Down),
            KeyCode::Right | KeyCode::Char('d') => Self::Walk(Direction::Right),
            KeyCode::Char('c') => Self::Coin,
            KeyCode::Char('t') => Self::Ticket,
            KeyCode::Char('b') => Self::AddBot,
            KeyCode::Char('h') => Self::HandOver,
            KeyCode::Char('k') => Self::KillHost,
            KeyCode::Char('p') => Self::PlayOn,
            KeyCode::Char('q') => Self::Quit,
            _ => return None,
        })
    }
}
