//! Secrets that can be recognised in the bytes of any message.

use torchpass::{PlayerId, sim::Packet};

use super::{ensure, journal::Journal, sightings};

const MARK: &str = "#SECRET";
const DIGITS: usize = 10;
/// Parity mixes a secret's digits with other bytes, and what comes of that must not pass for another.
const CHECK: u32 = 9973;

pub(super) fn text(serial: u32) -> String {
    format!("{MARK}{:0DIGITS$}", serial * CHECK)
}

/// `None` for a blank.
pub(super) fn serial(text: &str) -> Option<u32> {
    let number: u32 = text.strip_prefix(MARK)?.parse().ok()?;
    number.is_multiple_of(CHECK).then_some(number / CHECK)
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
        if sightings::has_sighted(journal, to, holder, serial) {
            journal.count("seen: wolves on the wire");
            continue;
        }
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
