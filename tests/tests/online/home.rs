//! Runs a test again, alone, in a process with a home of its own.

use std::{env, path::PathBuf, process::Command, thread};

const HOME: &str = "TORCHPASS_TEST_HOME";

pub fn in_a_new_home(test: impl FnOnce(PathBuf)) {
    if let Some(home) = env::var_os(HOME) {
        return test(home.into());
    }
    let home = tempfile::tempdir().unwrap();
    let run = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .envs([HOME, "HOME", "XDG_DATA_HOME", "APPDATA"].map(|name| (name, home.path())))
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&run.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
