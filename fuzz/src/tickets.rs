//! Text that a player pastes.

use std::{fmt::Debug, str::FromStr};

use torchpass::{PlayerId, Ticket, lobby::RoomCode, sim::Cluster};

use crate::game::game;

const PREFIX: &str = "torch";
const HEADER_BYTES: usize = 5;
const CHECK_BYTES: usize = 4;
static BASE32: std::sync::LazyLock<data_encoding::Encoding> = std::sync::LazyLock::new(|| {
    let mut specification = data_encoding::Specification::new();
    specification.symbols = "0123456789abcdefghjkmnpqrstvwxyz".to_owned();
    specification.encoding().unwrap()
});

/// Reads the input as text, and also as a ticket's body inside true checksums.
pub fn parse(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    round_trip::<Ticket>(&text);
    round_trip::<RoomCode>(&text);
    round_trip::<PlayerId>(&text);
    round_trip::<Ticket>(&armor(input));
}

fn round_trip<T: FromStr<Err: Debug> + ToString + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        let shown = value.to_string();
        assert!(!shown.contains(char::is_control));
        assert_eq!(shown.parse::<T>().unwrap(), value);
    }
}

fn armor(body: &[u8]) -> String {
    let mut bytes = [&[1][..], &(body.len() as u16).to_le_bytes()].concat();
    bytes.extend(&blake3::hash(&bytes).as_bytes()[..2]);
    bytes.extend(body);
    bytes.extend(&blake3::hash(&bytes).as_bytes()[..CHECK_BYTES]);
    format!("{PREFIX}{}", BASE32.encode(&bytes))
}

pub fn real_tickets() -> Vec<Vec<u8>> {
    let mut cluster = Cluster::new(1, game);
    let [host, _, _] = cluster.start();
    let text = cluster.ticket(host).to_string();
    let bytes = BASE32.decode(&text.as_bytes()[PREFIX.len()..]).unwrap();
    let body = bytes[HEADER_BYTES..bytes.len() - CHECK_BYTES].to_vec();
    assert_eq!(armor(&body), text, "the ticket's format has changed");
    vec![body, text.into_bytes(), host.to_string().into_bytes()]
}
