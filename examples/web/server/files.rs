//! Serves a folder's files, and nothing else on the disk.

use std::{collections::HashMap, fs, path::Path};

use tiny_http::{Header, Request, Response};
use walkdir::WalkDir;

/// Each file's bytes, by its path in a URL.
pub struct Files(HashMap<String, Vec<u8>>);

impl Files {
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let mut files = HashMap::new();
        for entry in WalkDir::new(folder) {
            let path = entry?.into_path();
            if path.is_file() {
                let parts = path.strip_prefix(folder)?.iter();
                let url = parts.map(|part| format!("/{}", part.display())).collect();
                files.insert(url, fs::read(&path)?);
            }
        }
        Ok(Self(files))
    }

    pub fn answer(&self, request: Request) {
        let path = match request.url().split('?').next() {
            Some("/") | None => "/index.html",
            Some(path) => path,
        };
        let response = match self.0.get(path) {
            Some(bytes) => Response::from_data(bytes.clone()).with_header(content_type(path)),
            None => Response::from_string("There is no such file.").with_status_code(404),
        };
        // This fails only if the browser has gone.
        let _ = request.respond(response);
    }
}

fn content_type(path: &str) -> Header {
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    };
    Header::from_bytes("Content-Type", kind).expect("both are ASCII")
}
