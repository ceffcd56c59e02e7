//! Secrets that can be recognised in the bytes of any message.

use torchpass::{PlayerId, sim::Packet};

use super::{ensure, journal::Journal};

const MARK: &str = "#SECRET";
const DIGITS: usize = 6;

pub(super) fn text(serial: u32) -> String {
    format!("{MARK}{serial:0DIGITS$}")
}

/// `None` for a blank.
pub(super) fn serial(text: &str) -> Option<u32> {
    text.strip_prefix(MARK)?.parse().ok()
}

fn serials_in(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let windows = bytes
        .windows(MARK.len() + DIGITS)
        .filter(|window| window[0] == b'#');
    windows.filter_map(|window| serial(str::from_utf8(window).ok()?))
}

/// Whether a message to `to` holds a secret that only an heir may have. `host` has just made a
/// tick, and nobody else has since the last call.
pub(super) fn is_for_heirs(
    journal: &mut Journal,
    packet: &Packet,
    host: PlayerId,
    to: PlayerId,
) -> bool {
    // A host that has handed over sends its last frame again on a new link. It may have restarted since.
    let mut senders = journal
        .processes
        .iter()
        .filter(|it| it.player == packet.from);
    if packet.from != host && senders.any(|it| it.has_said_goodbye && it.successor == Some(to)) {
        return false;
    }
    let mut is_for_heirs = false;
    for serial in serials_in(&packet.bytes) {
        ensure!(
            8,
            packet.from == host,
            "{:.8} sent a secret, and is not hosting",
            packet.from
        );
        let holder = journal.secret_holders[serial as usize];
        let rows = &journal.last_tick_by(host).rows;
        is_for_heirs |= !rows
            .iter()
            .any(|row| row.object == holder && row.owner == Some(to));
        journal.count("seen: secrets on the wire");
    }
    is_for_heirs
}
