//! A `nats-server` of a test's own, on loopback.

use std::{
    fs,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;
use torchpass::lobby::NatsConfig;

use crate::waiting::until;

pub struct Server {
    process: Child,
    folder: TempDir,
    arguments: Vec<String>,
    configuration: String,
    pub port: u16,
    monitor_port: u16,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&["-js"])
    }

    pub fn with(arguments: &[&str]) -> Self {
        Self::on(
            "-1",
            arguments.iter().map(|&argument| argument.into()).collect(),
            String::new(),
        )
    }

    /// A server with this text as its configuration file.
    pub fn configured(configuration: &str) -> Self {
        Self::on(
            "-1",
            vec!["-c".into(), "nats.conf".into()],
            configuration.into(),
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

    fn on(port: &str, arguments: Vec<String>, configuration: String) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("nats.conf"), &configuration).unwrap();
        let process = Command::new("nats-server")
            .args([
                "-a",
                "127.0.0.1",
                "-p",
                port,
                "-m",
                "-1",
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
            configuration,
            port: 0,
            monitor_port: 0,
        };
        until(|| {
            server
                .listening_port("nats")
                .zip(server.listening_port("monitoring"))
                .map(|ports| (server.port, server.monitor_port) = ports)
                .is_some()
        });
        server
    }

    /// The server writes `{"nats":["nats://127.0.0.1:PORT"]}` once it listens.
    fn listening_port(&self, service: &str) -> Option<u16> {
        let name = format!("nats-server_{}.ports", self.process.id());
        let text = fs::read_to_string(self.folder.path().join(name)).ok()?;
        let ports: Value = serde_json::from_str(&text).ok()?;
        ports[service][0].as_str()?.rsplit(':').next()?.parse().ok()
    }

    /// One of the server's reports on itself, such as `varz`.
    pub fn report(&self, page: &str) -> Value {
        let mut socket = TcpStream::connect(("127.0.0.1", self.monitor_port)).unwrap();
        write!(socket, "GET /{page} HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    pub fn count(&self, page: &str, field: &str) -> u64 {
        self.report(page)[field].as_u64().unwrap()
    }

    #[allow(dead_code, reason = "only the load test asks")]
    pub fn pid(&self) -> u32 {
        self.process.id()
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
        *self = Self::on(
            &self.port.to_string(),
            self.arguments.clone(),
            self.configuration.clone(),
        );
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
