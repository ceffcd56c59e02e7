use torchpass::prelude::*;

#[derive(Default)]
struct Camera;

impl Camera {
    fn new() -> Self {
        Self
    }

    fn reset(&mut self) {}

    fn rest(&mut self) {}
}

pub fn run(game: Game) -> Result<(), Box<dyn std::error::Error>> {
    let mut link = match std::env::args().next() {
        Some(ticket) => Session::join(game, &ticket.parse()?, Config::default())?,
        None => Session::host(game, Config::default())?,
    };
    link.update();
    std::process::Command::new("music").spawn()?;
    let mut cameras = vec![Camera::new()];
    for camera in &mut cameras {
        camera.reset();
    }
    let mut unknown = Vec::new();
    unknown.push(Camera);
    unknown[0].rest();
    Ok(())
}

#[test]
fn a_test_sets_up_what_it_likes() {
    let (mut horde, mut session) = (crate::Horde::default(), Session::host(Game::new("", ""), Config::default()).unwrap());
    assert!(session.cx().unwrap().is_host());
    horde.wave = 3;
}
