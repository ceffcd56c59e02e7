//! Small workspaces for what trybuild cannot do: a manifest of the test's own, and clippy.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Workspace(PathBuf);

impl Workspace {
    pub fn new(name: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui").join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        fs::create_dir_all(&root).unwrap();
        let manifest = "[workspace]\nresolver = \"3\"\nmembers = [\"*\"]\n";
        fs::write(root.join("Cargo.toml"), manifest).unwrap();
        fs::copy(
            Path::new(REPOSITORY).join("Cargo.lock"),
            root.join("Cargo.lock"),
        )
        .unwrap();
        Self(root)
    }

    /// Adds a library that knows torchpass as `our_name`.
    pub fn add(&self, name: &str, our_name: &str, source: &str) {
        self.add_with(name, &dependency(our_name), source);
    }

    /// The same, but only the workspace's manifest says what `our_name` stands for.
    pub fn add_inheriting(&self, name: &str, our_name: &str, source: &str) {
        let shared = format!("dependencies.{}", dependency(our_name));
        self.add_line(".", "[workspace]", &shared);
        self.add_with(name, &format!("{our_name}.workspace = true"), source);
    }

    fn add_with(&self, name: &str, dependency: &str, source: &str) {
        let manifest = format!(
            "[package]\n\
             name = '{name}'\n\
             edition = '2024'\n\
             [dependencies]\n\
             {dependency}\n"
        );
        let folder = self.0.join(name);
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.join("src/lib.rs"), source).unwrap();
    }

    /// Puts a line at the top of a section of a library's manifest.
    pub fn add_line(&self, name: &str, section: &str, line: &str) {
        let path = self.0.join(name).join("Cargo.toml");
        let manifest = fs::read_to_string(&path).unwrap();
        fs::write(
            path,
            manifest.replace(section, &format!("{section}\n{line}")),
        )
        .unwrap();
    }

    /// Runs cargo, and returns its messages: as an error if it failed.
    pub fn cargo(&self, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO"))
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TARGET_DIR", self.0.with_file_name("target"))
            .env("CARGO_TERM_COLOR", "never")
            .env_remove("RUSTFLAGS")
            .output()
            .unwrap();
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            Ok(messages)
        } else {
            Err(messages)
        }
    }
}

fn dependency(our_name: &str) -> String {
    format!(
        "{our_name} = {{ package = 'torchpass', path = '{REPOSITORY}/runtime', default-features = false }}"
    )
}

/// The messages about one library of the workspace.
pub fn about(name: &str, messages: &str) -> String {
    let is_ours = |message: &&str| message.contains(&format!("--> {name}/"));
    let ours: Vec<_> = messages.split("\n\n").filter(is_ours).collect();
    ours.join("\n\n")
}
