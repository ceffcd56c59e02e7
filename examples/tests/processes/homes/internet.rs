//! Homes behind masquerading routers, and a public machine with the manual's relay on it.

use std::{
    fs,
    process::{Child, Command},
};

use tempfile::TempDir;

use crate::{
    bot::{ARENA, Bot, UNITS},
    network::Namespace,
};

const MANUAL: &str = include_str!("../../../../docs/lobbies-and-relays.md");
/// As in the manual.
pub const RELAY_IP: &str = "203.0.113.1";
pub const TOKEN: &str = "change-me";

/// The manual's code block that holds this text.
fn block_with(text: &str) -> &'static str {
    let block = MANUAL
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|it| it.contains(text));
    block
        .and_then(|it| it.split_once('\n'))
        .expect("the manual has it")
        .1
}

/// How a router picks its outer ports.
#[derive(Clone, Copy)]
pub enum Nat {
    /// The same for every destination, so that a hole can be punched.
    Ordinary,
    /// Another for each.
    Symmetric,
}

pub struct Internet {
    relay: Option<Child>,
    folder: TempDir,
    public: Namespace,
}

pub struct Home {
    pub machine: Namespace,
    pub router: Namespace,
}

impl Internet {
    /// With the relay's files made, and the relay not yet started.
    pub fn new() -> Self {
        let (public, folder) = (Namespace::switch(), tempfile::tempdir().unwrap());
        public.ip(&format!("address add {RELAY_IP}/24 dev hub"));
        fs::write(
            folder.path().join("relay.toml"),
            block_with("enable_quic_addr_discovery"),
        )
        .unwrap();
        let mut openssl = Command::new("sh");
        openssl
            .args(["-ec", block_with("openssl req")])
            .current_dir(&folder);
        let made = openssl.output().unwrap();
        assert!(made.status.success(), "{made:?}");
        Self {
            relay: None,
            folder,
            public,
        }
    }

    pub fn with_relay() -> Self {
        let mut internet = Self::new();
        internet.start_relay();
        internet
    }

    pub fn start_relay(&mut self) {
        let found = Command::new("iroh-relay").arg("--version").output();
        found.expect("these tests need iroh-relay on the PATH");
        let mut command = self.public.command("iroh-relay");
        command
            .args(["--config-path", "relay.toml"])
            .current_dir(&self.folder);
        self.relay = Some(command.spawn().unwrap());
    }

    pub fn kill_relay(&mut self) {
        if let Some(mut relay) = self.relay.take() {
            let _ = relay.kill();
            let _ = relay.wait();
        }
    }

    /// The options that the manual gives each player.
    pub fn relay_options(&self) -> [String; 3] {
        [
            format!("--relay=https://{RELAY_IP}"),
            format!(
                "--relay-root={}",
                self.folder.path().join("relay.crt").display()
            ),
            format!("--relay-token={TOKEN}"),
        ]
    }

    /// Its router is 203.0.113.1N outside. Every home has the same addresses inside, as real ones do.
    pub fn home(&self, number: u8, nat: Nat) -> Home {
        let (router, machine) = (Namespace::switch(), Namespace::new());
        router.plug(
            "out",
            &format!("203.0.113.1{number}"),
            &self.public,
            &format!("line{number}"),
        );
        router.ip("address add 192.168.1.1/24 dev hub");
        machine.plug("eth0", "192.168.1.2", &router, "lan");
        machine.ip("route add default via 192.168.1.1");
        let ports = match nat {
            Nat::Ordinary => "",
            Nat::Symmetric => "fully-random",
        };
        let home = Home { machine, router };
        // Without the last chain, a peer's early packet takes the port, and ours is mapped to another.
        home.configure_router(&format!(
            "echo 1 > /proc/sys/net/ipv4/ip_forward
            nft 'table ip home {{
                chain inward {{ type nat hook prerouting priority -100; }}
                chain outward {{ type nat hook postrouting priority 100; oifname out masquerade {ports}; }}
                chain through {{ type filter hook forward priority 0; ct status dnat accept; iifname out ct state new drop; }}
                chain own {{ type filter hook input priority 0; iifname out ct state new drop; }}
            }}'"
        ));
        home
    }
}

impl Drop for Internet {
    fn drop(&mut self) {
        self.kill_relay();
    }
}

impl Home {
    fn configure_router(&self, script: &str) {
        let status = self.router.command("sh").args(["-ec", script]).status();
        assert!(status.unwrap().success(), "{script}");
    }

    pub fn forward_port(&self, outer: u16, inner: u16) {
        self.configure_router(&format!(
            "nft add rule ip home inward udp dport {outer} dnat to 192.168.1.2:{inner}"
        ));
    }

    /// A bot's command, on every interface.
    pub fn arena(&self, arguments: &[&str], options: &[String]) -> Command {
        let mut command = self.machine.command(ARENA);
        command
            .args(arguments)
            .args(options)
            .arg("--bot")
            .arg(format!("--units={UNITS}"));
        command
    }

    #[track_caller]
    pub fn play(&self, arguments: &[&str], options: &[String]) -> Bot {
        Bot::play(self.arena(arguments, options))
    }
}
