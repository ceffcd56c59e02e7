//! The command with which others join this game.

use torchpass::prelude::*;

use crate::cli::Options;

pub struct Invitation {
    options: String,
    is_by_code: bool,
}

impl Invitation {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.for_invitation(),
            is_by_code: options.service.lan,
        }
    }

    pub fn is_by_code(&self) -> bool {
        self.is_by_code
    }

    /// What a guest needs, and what that is called. A ticket stands in while there is no room.
    pub fn key(&self, session: &Session) -> Option<(&'static str, String)> {
        match session.room().filter(|_| self.is_by_code) {
            Some(room) => Some(("room code", room.code.to_string())),
            None => Some(("ticket", session.ticket()?.to_string())),
        }
    }

    pub fn command(&self, key: &str) -> String {
        format!("arena join {key}{}", self.options)
    }

    pub fn text(&self, key: &str) -> String {
        let command = self.command(key);
        format!("Others can join with this command:\r\n\r\n{command}")
    }
}
