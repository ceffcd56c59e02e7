//! From a crate to a folder that any web server can serve.

use std::{
    fs,
    io::BufReader,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use cargo_metadata::Message;
use wasm_bindgen_cli_support::Bindgen;

/// Returns the folder, which is beside the compiled crate.
pub fn build(page: &Path, relay_url: &str) -> anyhow::Result<PathBuf> {
    let wasm = compile(page)?;
    let site = wasm.with_extension("site");
    Bindgen::new()
        .input_path(&wasm)
        .out_name("page")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(&site)?;

    let html = page.join("index.html");
    let html =
        fs::read_to_string(&html).with_context(|| format!("cannot read {}", html.display()))?;
    fs::write(
        site.join("index.html"),
        html.replace("{{relay}}", relay_url),
    )?;
    Ok(site)
}

fn compile(page: &Path) -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--target=wasm32-unknown-unknown"])
        .args([
            "--message-format=json-render-diagnostics",
            "--manifest-path",
        ])
        .arg(page.join("Cargo.toml"))
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run cargo")?;
    let messages = BufReader::new(cargo.stdout.take().expect("its output is piped"));
    let files = Message::parse_stream(messages).filter_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => Some(artifact.filenames),
        _ => None,
    });
    // The page is built after all that it depends on.
    let wasm = files
        .flatten()
        .filter(|file| file.extension() == Some("wasm"))
        .last();
    ensure!(
        cargo.wait()?.success(),
        "the page did not build: it needs clang, and `rustup target add wasm32-unknown-unknown`"
    );
    Ok(wasm.context("the page's crate is no `cdylib`")?.into())
}
