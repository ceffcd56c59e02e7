//! Cuts and heals a real network: two namespaces, and a third with a switch between them.
//!
//! It needs Linux, root, `ip`, `unshare` and `nsenter`, and does not touch the machine's own network.

use std::{
    io::Read,
    process::{Child, Command, Stdio},
};

use crate::bot::{ARENA, Bot, UNITS, agree, drop_coins};

/// It has no name, so it goes with its last process, even if the test is killed.
struct Namespace(Child);

impl Namespace {
    fn new() -> Self {
        let mut command = Command::new("unshare");
        command.args(["--net", "sh", "-c", "echo; exec cat"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut namespace = Self(command.spawn().expect("`unshare` is installed"));
        let ready = namespace.0.stdout.take().unwrap().read_exact(&mut [0]);
        ready.expect("making a network namespace needs root");
        namespace.ip("link set lo up");
        namespace
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.0.id().to_string(), program]);
        command
    }

    fn ip(&self, arguments: &str) {
        let status = self.command("ip").args(arguments.split(' ')).status();
        assert!(status.unwrap().success(), "ip {arguments}");
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.0.stdin = None;
        let _ = self.0.wait();
    }
}

/// A namespace with one address, plugged into a port of the switch.
struct Site {
    namespace: Namespace,
    address: &'static str,
}

impl Site {
    fn new(switch: &Namespace, port: &str, address: &'static str) -> Self {
        let namespace = Namespace::new();
        let id = namespace.0.id();
        switch.ip(&format!(
            "link add {port} type veth peer name eth0 netns {id}"
        ));
        switch.ip(&format!("link set {port} master hub up"));
        namespace.ip(&format!("address add {address}/24 dev eth0"));
        namespace.ip("link set eth0 up");
        Self { namespace, address }
    }

    fn play(&self, arguments: &[&str]) -> Bot {
        let mut command = self.namespace.command(ARENA);
        command.args(arguments).arg("--bot");
        command.arg(format!("--bind={}:0", self.address));
        command.arg(format!("--units={UNITS}"));
        Bot::play(command)
    }
}

#[test]
fn both_sides_of_a_cut_play_on_and_the_larger_wins_when_it_heals() {
    let switch = Namespace::new();
    switch.ip("link add hub up type bridge");
    let west = Site::new(&switch, "west", "10.0.0.1");
    let east = Site::new(&switch, "east", "10.0.0.2");
    let mut bots = vec![west.play(&["host"])];
    for site in [&west, &east, &east, &east] {
        bots.push(site.play(&["join", &bots[0].ticket()]));
    }
    agree(&bots, 0);

    // Packets vanish, and neither side sees its own link go down.
    switch.ip("link set west nomaster");
    let (smaller, larger) = bots.split_at_mut(2);
    let mut coins = drop_coins(larger);
    let winner = agree(larger, coins)["host"].clone();
    assert_ne!(agree(smaller, 0)["host"], winner);

    switch.ip("link set west master hub");
    assert_eq!(agree(&bots, coins)["host"], winner);
    coins += drop_coins(&mut bots);
    agree(&bots, coins);
}
