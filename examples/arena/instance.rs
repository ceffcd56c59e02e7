//! Another process of this program, playing as a bot.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    thread,
};

use crate::bot::Line;

/// Dropping it kills the process outright. If this process is killed first, the bot finds its
/// output closed and leaves by itself.
pub struct Instance(Child);

impl Instance {
    /// Starts `arena ARGUMENTS --bot`, and calls `on_line` from another thread with all it prints.
    pub fn start(
        arguments: &[String],
        stderr: Stdio,
        on_line: impl FnMut(Line) + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        // Or closing the terminal would kill it before it could hand over.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .args(arguments)
            .arg("--bot")
            .env("RUST_LOG", env::var_os("RUST_LOG").unwrap_or("off".into()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()?;
        let output = BufReader::new(child.stdout.take().expect("its output is piped"));
        thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .filter_map(|text| serde_json::from_str(&text).ok())
                .for_each(on_line);
        });
        Ok(Self(child))
    }

    pub fn tell(&mut self, command: &str) -> io::Result<()> {
        let input = self.0.stdin.as_mut().expect("its input is piped");
        input.write_all(format!("{command}\n").as_bytes())
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // These fail only if it has gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
