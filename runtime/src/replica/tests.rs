//! A small replica, for the tests of the parts that read one.

use std::sync::Arc;

use super::{Catalog, PlayerEntry, Presence, Replica, Succession};
use crate::ids::{Contact, Epoch, GameTime, PlayerId, PlayerKey, ProcessId, Term, Tick};

pub(crate) const PROCESS: ProcessId = ProcessId(1);

pub(crate) fn contact(number: u8) -> Contact {
    Contact::new(PlayerKey::from_bytes([number; 32]), Vec::new())
}

pub(crate) fn player(number: u8) -> PlayerId {
    contact(number).player()
}

/// Player 0's replica at its first tick, in a game with no types. The other players are in line by
/// number, and player 1 is the heir.
pub(crate) fn hosted(players: u8) -> Replica {
    let mut replica = Replica::new(Arc::new(Catalog::new(
        "test",
        "1",
        Vec::new(),
        Default::default(),
    )));
    replica.promote(Term {
        epoch: Epoch::new(1),
        host: player(0),
        nonce: 7,
    });
    for number in 0..players {
        let entry = PlayerEntry {
            contact: contact(number),
            process: PROCESS,
            replaced: None,
            presence: Presence::Present,
            order: number.into(),
            joined: Tick::default(),
            returned: None,
            fit_to_host: true,
            permissions: Default::default(),
            address: None,
        };
        replica.session.set_player(player(number), Some(entry));
    }
    let order = (1..players).map(player).collect();
    replica.session.succession.set(
        (),
        Succession {
            risk: None,
            order,
            heir_count: 1,
            quiet: Vec::new(),
        },
    );
    replica.seal(GameTime::default());
    replica
}
