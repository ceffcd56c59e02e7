//! The lobby on the local network, between namespaces. Losing packets needs `nft` too.

mod games;
mod provider;
mod wire;

use torchpass::{
    Browser, Game, OpenGame,
    lobby::{LanLobby, LobbyError},
};

use crate::{
    bot::{ARENA, Bot, eventually, text},
    network::{Namespace, Site},
};

/// A switch, and the machines on it.
fn lan<const N: usize>() -> (Namespace, [Site; N]) {
    let switch = Namespace::switch();
    let site = |n| Site::new(&switch, &format!("port{n}"), &format!("10.0.0.{}", n + 1));
    let sites = std::array::from_fn(site);
    (switch, sites)
}

/// Drops three in ten of the mDNS packets that come to this machine.
fn lose_packets(site: &Site) {
    for command in [
        "add table ip loss",
        "add chain ip loss input { type filter hook input priority 0 ; }",
        "add rule ip loss input udp dport 5353 numgen random mod 10 < 3 drop",
    ] {
        site.namespace.run("nft", command);
    }
}

fn try_lobby(namespace: &Namespace) -> Result<LanLobby, LobbyError> {
    namespace.inside(LanLobby::new)
}

fn browser(namespace: &Namespace) -> Browser {
    Browser::new(&Game::new("arena", "1"), try_lobby(namespace).unwrap())
}

/// Looks again and again, until the list passes the test.
#[track_caller]
fn lists(browser: &mut Browser, test: impl Fn(&[OpenGame]) -> bool) {
    eventually(|| {
        let games = browser.poll().ok_or("no answer")?.unwrap();
        browser.refresh();
        test(&games).then_some(()).ok_or(format!("{games:?}"))
    })
}

/// Waits until the list has just these codes, with these numbers of players.
#[track_caller]
fn lists_only(browser: &mut Browser, expected: &[(&str, u32)]) {
    lists(browser, |games| {
        let is_expected = |game: &OpenGame| expected.contains(&(game.code.as_str(), game.players));
        games.len() == expected.len() && games.iter().all(is_expected)
    })
}

/// What `arena list --lan` prints.
fn arena_list(namespace: &Namespace) -> String {
    let output = namespace.command(ARENA).args(["list", "--lan"]).output();
    let output = output.unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn code_of(bot: &Bot) -> String {
    text(&bot.wait_for("room")["code"])
}
