//! Builds the arena's web page, serves it, and starts a relay, all on 127.0.0.1.

mod files;
mod site;

use std::{net::Ipv4Addr, path::PathBuf};

use anyhow::{Context, anyhow};
use clap::Parser;
use iroh_relay::server::{RelayConfig, Server, ServerConfig};

/// Builds the arena's web page, serves it, and starts a relay, all on 127.0.0.1.
#[derive(Parser)]
#[command(name = "arena-web")]
struct Cli {
    /// The page's port, or 0 for any
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The relay's port, or 0 for any
    #[arg(long, value_name = "PORT", default_value_t = 3340)]
    relay_port: u16,
    /// A relay to use, in place of starting one
    #[arg(long, value_name = "URL", conflicts_with = "relay_port")]
    relay: Option<iroh_base::RelayUrl>,
    /// The crate to build, with an `index.html` beside its manifest
    #[arg(long, value_name = "FOLDER", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../page"), hide_default_value = true)]
    page: PathBuf,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    let server = tiny_http::Server::http((Ipv4Addr::LOCALHOST, cli.port))
        .map_err(|error| anyhow!("cannot listen on port {}: {error}; try --port", cli.port))?;

    let runtime = tokio::runtime::Runtime::new()?;
    let (relay_url, _relay) = match cli.relay {
        Some(url) => (url.to_string(), None),
        None => {
            let relay = runtime.block_on(start_relay(cli.relay_port))?;
            let address = relay.http_addr().context("the relay has no address")?;
            (format!("http://{address}"), Some(relay))
        }
    };

    let site = site::build(&cli.page, &relay_url)?;
    let files = files::Files::read(&site)?;
    println!("Files: {}", site.display());
    println!("Relay: {relay_url}");
    println!("Page:  http://{}/", server.server_addr());
    server
        .incoming_requests()
        .for_each(|request| files.answer(request));
    Ok(())
}

async fn start_relay(port: u16) -> anyhow::Result<Server> {
    let mut config = ServerConfig::default();
    config.relay = Some(RelayConfig::new((Ipv4Addr::LOCALHOST, port)));
    let started = Server::spawn(config).await;
    started.with_context(|| format!("cannot start a relay on port {port}; try --relay-port"))
}
