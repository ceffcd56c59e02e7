mod moves;

use moves::*;
use torchpass::prelude::*;

use crate::Horde;

#[derive(Migratable, Default)]
pub struct Boss {
    rage: u32,
    pose: Pose,
}

#[derive(Migratable, Default)]
pub struct Banner {
    flutter: u32,
}

impl Boss {
    fn update(&mut self) {
        self.rage += 1; //~ TP001
    }
}

impl Banner {
    fn update(&mut self) {
        self.flutter += 1;
    }
}

pub fn fight(horde: &mut Horde, cx: &mut Context) {
    for boss in &mut horde.bosses {
        boss.update();
        strike(boss, &Claw);
        tick_any(boss);
    }
    Boss::default().act(horde);
    cx.each::<Banner>(|banner, _| banner.update());
    cx.send_after(Duration::ZERO, Ref::system(), Boss::calm()); //~ TP009
    cx.send_after(Duration::ZERO, Ref::system(), Boss::taunt());
}

pub fn draw(cx: &mut Context) {
    if let Some(banner) = cx.get_mut(Ref::<Banner>::system()) {
        banner.update();
    }
    cx.send(Ref::system(), Boss::taunt());
}

/// It has the name of a host-only function in another module.
fn count(horde: &mut Horde) {
    horde.shake += 1;
}

#[torchpass::methods]
impl Boss {
    #[rpc(host)]
    fn calm(&mut self, _: &mut Context) {
        self.rage = 0; //~ TP001
    }

    #[rpc(host)]
    fn taunt(&mut self, _: &mut Context) {
        #[torchpass(allow(TP001))]
        self.rage += 1;
    }
}
