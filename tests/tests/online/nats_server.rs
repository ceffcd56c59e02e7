//! A `nats-server` of a test's own, on loopback.

use std::{
    fs,
    net::TcpListener,
    process::{Child, Command, Stdio},
    time::Duration,
};

use tempfile::TempDir;
use torchpass::lobby::NatsConfig;

use crate::sockets::until;

pub struct Server {
    process: Child,
    folder: TempDir,
    arguments: Vec<String>,
    pub port: u16,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&["-js"])
    }

    pub fn with(arguments: &[&str]) -> Self {
        Self::on(
            "-1",
            arguments.iter().map(|&argument| argument.into()).collect(),
        )
    }

    pub fn cluster() -> [Self; 3] {
        let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let routes = free.map(|socket| format!("nats://{}", socket.local_addr().unwrap()));
        [0, 1, 2].map(|n| {
            let (name, all) = (format!("server-{n}"), routes.join(","));
            Self::with(&[
                "-js",
                "-n",
                &name,
                "--cluster_name",
                "test",
                "--cluster",
                &routes[n],
                "--routes",
                &all,
            ])
        })
    }

    fn on(port: &str, arguments: Vec<String>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let process = Command::new("nats-server")
            .args([
                "-a",
                "127.0.0.1",
                "-p",
                port,
                "-sd",
                ".",
                "--ports_file_dir",
                ".",
            ])
            .args(&arguments)
            .current_dir(&folder)
            .stderr(Stdio::null())
            .spawn()
            .expect("these tests need nats-server on the PATH");
        let mut server = Self {
            process,
            folder,
            arguments,
            port: 0,
        };
        until(|| {
            server
                .listening_port()
                .map(|port| server.port = port)
                .is_some()
        });
        server
    }

    /// The server writes `{"nats":["nats://127.0.0.1:PORT"]}` once it listens.
    fn listening_port(&self) -> Option<u16> {
        let name = format!("nats-server_{}.ports", self.process.id());
        let text = fs::read_to_string(self.folder.path().join(name)).ok()?;
        text.split_once("127.0.0.1:")?
            .1
            .split_once('"')?
            .0
            .parse()
            .ok()
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub fn config(&self) -> NatsConfig {
        NatsConfig::new(self.url()).lease(Duration::from_secs(2))
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Starts again on the same port, with nothing stored.
    pub fn restart(&mut self) {
        self.kill();
        *self = Self::on(&self.port.to_string(), self.arguments.clone());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
