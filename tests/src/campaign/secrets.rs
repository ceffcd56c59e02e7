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

/// Checks that each secret in a message is in a frame, and that `to` could see it in that frame's tick.
pub(super) fn check_packet(journal: &mut Journal, packet: &Packet, to: PlayerId) {
    let from = packet.from;
    for serial in serials_in(&packet.bytes) {
        let made = packet
            .tick
            .and_then(|tick| journal.made_by(from, tick.get()));
        let Some((view, heirs)) = made else {
            panic!("promise 8: {from:.8} sent a secret, in no tick that it made");
        };
        let holder = journal.secret_holders[serial as usize];
        let is_own = view
            .rows
            .iter()
            .any(|row| row.object == holder && row.owner == Some(to));
        ensure!(
            8,
            is_own || heirs.contains(&to),
            "{from:.8} sent a secret to {to:.8}, who is no heir"
        );
        journal.count("seen: secrets on the wire");
    }
}
