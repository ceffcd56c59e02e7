//! A host that a test can kill.

use std::{
    env,
    io::{self, BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
};

use torchpass::{Config, Session};

use crate::{
    game::{game, set_points},
    sockets::play,
};

const SERVICE: &str = "TORCHPASS_TEST_SERVICE";
const INVITATION: &str = "invitation: ";

/// A host with one point, in a process of its own. Dropping this kills it outright.
pub struct DoomedHost(Child);

impl DoomedHost {
    /// Runs the calling test again, which must begin with [`DoomedHost::act_if_asked`].
    pub fn start(service_url: &str) -> (Self, String) {
        let mut process = Command::new(env::current_exe().unwrap())
            .args([
                thread::current().name().unwrap(),
                "--exact",
                "--include-ignored",
                "--nocapture",
            ])
            .env(SERVICE, service_url)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let invitation = lines.find_map(|line| Some(line.split_once(INVITATION)?.1.to_owned()));
        (
            Self(process),
            invitation.expect("the host printed an invitation"),
        )
    }

    /// In the host's process, hosts until it is killed or its parent goes.
    pub fn act_if_asked(config: fn(&str) -> Config, invitation: fn(&Session) -> Option<String>) {
        let Ok(url) = env::var(SERVICE) else { return };
        let mut host = [Session::host(game(), config(&url)).unwrap()];
        set_points(&mut host[0], 1);
        play(&mut host, |host| invitation(&host[0]).is_some());
        println!("{INVITATION}{}", invitation(&host[0]).unwrap());
        let parent = thread::spawn(|| io::stdin().lines().count());
        play(&mut host, |_| parent.is_finished());
        panic!("the test ended without killing its host");
    }
}

impl Drop for DoomedHost {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
