//! Each way of failing to start or to join has its own error.

use std::{fs, net::UdpSocket, process::Command};

use data_encoding::Specification;
use torchpass::prelude::*;

use crate::bot::{ARENA, Bot, agree, arena, eventually};

#[track_caller]
fn assert_fails(arguments: &[&str], expected: &str) {
    assert_ends_with(Bot::spawn(arena(arguments)), expected);
}

#[track_caller]
fn assert_ends_with(mut bot: Bot, expected: &str) {
    let (code, reason) = bot.end();
    assert!(reason.contains(expected), "it said: {reason}");
    assert!(matches!(code, Some(1 | 2)), "it exited with {code:?}");
    assert!(bot.all("tick").is_empty());
}

#[test]
fn a_damaged_ticket_says_what_is_wrong_with_it() {
    let ticket = Bot::host().ticket();
    let (start, rest) = ticket.split_at(40);
    let typo = if rest.starts_with('7') { '8' } else { '7' };

    assert_fails(
        &["join", &format!("{start}{typo}{}", &rest[1..])],
        "mistyped",
    );
    assert_fails(&["join", &ticket[..ticket.len() - 1]], "cut off");
    assert_fails(&["join", start], "cut off");
    assert_fails(&["join", &ticket, &Bot::host().ticket()], "another ticket");
    assert_fails(&["join", "127.0.0.1:7777"], "not a ticket");
    assert_fails(&["join", ""], "empty");
}

#[test]
fn a_ticket_works_however_it_was_pasted() {
    let mut bots = vec![Bot::host()];
    let ticket = bots[0].ticket();
    let (start, rest) = ticket.split_at(40);
    let wrapped = format!(" \"{start}\r\n  {rest}\"\n");
    let shouted = format!("“{}”", ticket.to_uppercase());

    bots.push(Bot::join(&wrapped));
    bots.push(Bot::join(&shouted));
    bots.push(Bot::play(arena(&["join", start, rest])));
    agree(&bots, 0);
}

#[test]
fn a_wrong_secret_is_refused_and_the_game_goes_on() {
    let host = Bot::host();
    assert_fails(
        &["join", &with_another_secret(&host.ticket())],
        "secret is wrong",
    );
    assert_eq!(host.all("player_joined").len(), 1);
    agree(&[host], 0);
}

/// A ticket is `torch`, a header, and then in base 32 a session id, the secret, and a checksum.
fn with_another_secret(ticket: &str) -> String {
    let mut specification = Specification::new();
    specification.symbols = "0123456789abcdefghjkmnpqrstvwxyz".to_owned();
    let base32 = specification.encoding().unwrap();
    let mut bytes = base32.decode(&ticket.as_bytes()["torch".len()..]).unwrap();
    let (header, session_id, checksum) = (5, 16, 4);
    bytes[header + session_id] ^= 1;
    bytes.truncate(bytes.len() - checksum);
    bytes.extend(&blake3::hash(&bytes).as_bytes()[..checksum]);
    format!("torch{}", base32.encode(&bytes))
}

#[test]
fn another_game_and_another_version_are_named() {
    for (game, expected) in [
        (Game::new("chess", "1"), "another game, `chess`"),
        (Game::new("arena", "0"), "another version of the game, `0`"),
    ] {
        let config = Config::default()
            .identity(torchpass::Identity::generate())
            .bind(([127, 0, 0, 1], 0).into());
        let mut host = Session::host(game, config).unwrap();
        let bot = Bot::spawn(arena(&["join", &host.ticket().unwrap().to_string()]));
        eventually(|| {
            host.update();
            bot.all("ended").pop().ok_or("it is still joining".into())
        });
        assert_ends_with(bot, expected);
    }
}

#[test]
fn a_join_gives_up_on_a_host_that_is_gone() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap();
    drop(socket);
    let ticket = Bot::play(arena(&["host", "--bind", &address.to_string()])).ticket();
    // Holds the dead host's port, so that no other test's game answers there.
    let _silent = UdpSocket::bind(address);

    assert_fails(&["join", &ticket], "the host is gone");
    let mut impatient = Bot::spawn(arena(&["join", &ticket]));
    impatient.tell("leave");
    assert_eq!(impatient.end().0, Some(0));
}

#[test]
fn a_port_in_use_is_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let expected = format!("port {} is in use", address.port());
    assert_fails(&["host", "--bind", &address.to_string()], &expected);
}

#[test]
fn a_file_that_is_no_identity_is_refused_and_kept() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "my notes").unwrap();
    let path = file.path().to_str().unwrap();
    assert_fails(&["host", "--identity", path], "is not an identity file");
    assert_eq!(fs::read_to_string(&file).unwrap(), "my notes");
}

#[test]
fn a_bad_option_is_named() {
    assert_fails(&["host", "--bind", "nowhere"], "--bind");
    assert_fails(&["host", "--units", "many"], "--units");
    assert_fails(&["host", "--host-timeout", "0"], "--host-timeout");
    assert_fails(&["host", "--relay", "not a url"], "is not a relay URL");
    assert_fails(&["join"], "<TICKET>");
    assert_fails(&["host", "--lan", "--lobby", "x"], "cannot be used with");
}

#[test]
fn a_room_code_or_a_list_asks_for_a_lobby() {
    let hint = "add --lan or --lobby URL";
    assert_fails(&["join", "k0m1xq"], hint);
    assert_fails(&["join", "K0M1X-QK0M1", "XQK0M-1XQK0"], hint);
    let output = Command::new(ARENA).arg("list").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains(hint));
}

#[test]
fn the_screen_asks_for_a_terminal() {
    let arguments = ["host", "--bind", "127.0.0.1:0"];
    let output = Command::new(ARENA).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("add --bot"));
}
