//! Networks made of namespaces, with no route to the machine's own.
//!
//! It needs Linux, root, `ip`, `unshare` and `nsenter`.

use std::{
    fs::{self, File},
    io::Read,
    os::fd::AsFd,
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::bot::{ARENA, Bot, UNITS};

/// It has no name, so it goes with its last process, even if the test is killed.
pub struct Namespace(Child);

impl Namespace {
    /// With loopback alone.
    pub fn new() -> Self {
        let mut command = Command::new("unshare");
        command.args(["--net", "sh", "-c", "echo; exec cat"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut namespace = Self(command.spawn().expect("`unshare` is installed"));
        let ready = namespace.0.stdout.take().unwrap().read_exact(&mut [0]);
        ready.expect("making a network namespace needs root");
        namespace.ip("link set lo up");
        namespace
    }

    /// With a bridge, `hub`.
    pub fn switch() -> Self {
        let switch = Self::new();
        switch.ip("link add hub up type bridge");
        switch
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--net", "--target", &self.0.id().to_string(), program]);
        command
    }

    pub fn run(&self, program: &str, arguments: &str) {
        let status = self.command(program).args(arguments.split(' ')).status();
        assert!(status.unwrap().success(), "{program} {arguments}");
    }

    pub fn ip(&self, arguments: &str) {
        self.run("ip", arguments);
    }

    /// Adds an interface, with a cable to the switch's `port`.
    pub fn plug(&self, interface: &str, address: &str, switch: &Self, port: &str) {
        let id = self.0.id();
        switch.ip(&format!(
            "link add {port} type veth peer name {interface} netns {id}"
        ));
        switch.ip(&format!("link set {port} master hub up"));
        self.ip(&format!("address add {address}/24 dev {interface}"));
        self.ip(&format!("link set {interface} up"));
    }

    /// The sockets that `make` opens and the threads that it starts stay in this namespace.
    pub fn inside<T: Send>(&self, make: impl FnOnce() -> T + Send) -> T {
        let namespace = File::open(self.path()).unwrap();
        let enter = || {
            move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
            make()
        };
        thread::scope(|scope| scope.spawn(enter).join().unwrap())
    }

    /// This process's threads that are in it.
    pub fn threads(&self) -> Vec<PathBuf> {
        let own = fs::read_link(self.path()).unwrap();
        let all = fs::read_dir("/proc/self/task").unwrap().flatten();
        all.map(|task| task.path())
            .filter(|task| fs::read_link(task.join("ns/net")).is_ok_and(|it| it == own))
            .collect()
    }

    fn path(&self) -> String {
        format!("/proc/{}/ns/net", self.0.id())
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.0.stdin = None;
        let _ = self.0.wait();
    }
}

/// A namespace with one address, plugged into a port of the switch.
pub struct Site {
    pub namespace: Namespace,
    pub address: String,
}

impl Site {
    pub fn new(switch: &Namespace, port: &str, address: &str) -> Self {
        let namespace = Namespace::new();
        namespace.plug("eth0", address, switch, port);
        let address = address.to_owned();
        Self { namespace, address }
    }

    /// A bot's command.
    pub fn arena(&self, arguments: &[&str]) -> Command {
        let mut command = self.namespace.command(ARENA);
        command.args(arguments).arg("--bot");
        command.arg(format!("--bind={}:0", self.address));
        command.arg(format!("--units={UNITS}"));
        command
    }

    pub fn play(&self, arguments: &[&str]) -> Bot {
        Bot::play(self.arena(arguments))
    }
}
