//! Small workspaces for what trybuild cannot do: a manifest of the test's own, and clippy.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::LazyLock,
};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The folder that `cargo-torchpass` is installed in.
static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    let output = Command::new(env!("CARGO"))
        .args([
            "install",
            "--debug",
            "--locked",
            "--offline",
            "--force",
            "--path",
        ])
        .arg(Path::new(REPOSITORY).join("cargo-torchpass"))
        .arg("--root")
        .arg(&root)
        .env("CARGO_TARGET_DIR", root.join("installing"))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    root.join("bin")
});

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

    /// Adds a library that knows torchpass, Bevy, and what else the fixtures use.
    pub fn add_with_bevy(&self, name: &str, source: &str) {
        self.add(name, "torchpass", source);
        let others = format!(
            "bevy = {{ version = '0.19', default-features = false, features = ['bevy_asset', 'bevy_state', 'std'] }}\n\
             bevy_torchpass = {{ path = '{REPOSITORY}/bevy', default-features = false, features = ['asset'] }}\n\
             fastrand = '2'\n\
             serde = '1'\n\
             tokio = {{ version = '1', features = ['rt'] }}"
        );
        self.add_line(name, "[dependencies]", &others);
    }

    /// Copies a folder of `ui-tests` over a library.
    pub fn copy(&self, from: &str, name: &str) {
        for file in files_in(Path::new(from)) {
            let within = Path::new(name).join(file.strip_prefix(from).unwrap());
            self.write(within, &fs::read_to_string(file).unwrap());
        }
    }

    pub fn write(&self, file: impl AsRef<Path>, text: &str) {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.join(path).exists()
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.join(file)).unwrap();
        assert!(text.contains(old), "{file} has no {old}");
        self.write(file, &text.replace(old, new));
    }

    /// Each file's path within the workspace, and its text.
    pub fn files(&self) -> Vec<(String, String)> {
        let read = |path: PathBuf| {
            let name = path
                .strip_prefix(&self.0)
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/");
            (name, fs::read_to_string(path).unwrap())
        };
        files_in(&self.0).into_iter().map(read).collect()
    }

    /// The same, but only the workspace's manifest says what `our_name` stands for.
    pub fn add_inheriting(&self, name: &str, our_name: &str, source: &str) {
        let shared = format!("dependencies.{}", dependency(our_name));
        self.add_line(".", "[workspace]", &shared);
        self.add_with(name, &format!("{our_name}.workspace = true"), source);
    }

    pub fn add_with(&self, name: &str, dependency: &str, source: &str) {
        // Cargo would take two packages of one name, version and relative path for the same.
        let version = self
            .0
            .file_name()
            .unwrap()
            .to_string_lossy()
            .replace([' ', '_'], "-");
        let manifest = format!(
            "[package]\n\
             name = '{name}'\n\
             version = '0.0.0+{version}'\n\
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

    pub fn run(&self, arguments: &str) -> Output {
        // Cargo might find a copy that the developer has installed.
        let program = match arguments.starts_with("torchpass") {
            true => INSTALLED.join("cargo-torchpass"),
            false => env!("CARGO").into(),
        };
        Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TARGET_DIR", self.0.with_file_name("target"))
            .env("CARGO_TERM_COLOR", "never")
            .env_remove("RUSTFLAGS")
            .output()
            .unwrap()
    }

    /// Runs cargo, and returns its messages: as an error if it failed.
    pub fn cargo(&self, arguments: &str) -> Result<String, String> {
        let output = self.run(arguments);
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            Ok(messages)
        } else {
            Err(messages)
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(paths.flat_map(|path| {
        if path.is_dir() {
            files_in(&path)
        } else {
            vec![path]
        }
    }));
    files.sort();
    files
}

fn dependency(our_name: &str) -> String {
    format!(
        "{our_name} = {{ package = 'torchpass', path = '{REPOSITORY}/runtime', default-features = false }}"
    )
}

/// The messages about one library of the workspace.
pub fn about(name: &str, messages: &str) -> String {
    let place = format!("--> {name}{}", std::path::MAIN_SEPARATOR);
    let is_ours = |message: &&str| message.contains(&place);
    let ours: Vec<_> = messages.split("\n\n").filter(is_ours).collect();
    ours.join("\n\n")
}
