use super::Boss;

pub trait Weapon {
    fn swing(&self, boss: &mut Boss);
}

pub struct Claw;

impl Weapon for Claw {
    fn swing(&self, boss: &mut Boss) {
        boss.rage -= 1; //~ TP001
    }
}

pub fn strike(boss: &mut Boss, weapon: &dyn Weapon) {
    weapon.swing(boss);
}

macro_rules! generated {
    ($name:ident) => {
        #[torchpass::check(host)]
        pub fn $name(boss: &mut Boss) {
            boss.rage = 9; //~ TP001
        }
    };
}

generated!(enrage);

pub trait Tick {
    fn tick(&mut self);
}

impl Tick for Boss {
    fn tick(&mut self) {
        self.rage += 1; //~ TP001
    }
}

/// Its parameter has the name of a type.
pub fn tick_any<Banner: Tick>(it: &mut Banner) {
    it.tick();
}

/// Each of these has the name of a method that every machine calls on something else.
impl Boss {
    pub fn act(&mut self, horde: &mut crate::Horde) {
        self.next();
        self.spawn();
        self.reset();
        horde.update();
        self.rest();
        let _ = self.pose.take();
    }

    pub fn next(&mut self) {
        self.rage += 1; //~ TP001
    }

    pub fn spawn(&mut self) {
        self.rage += 1; //~ TP001
    }

    pub fn reset(&mut self) {
        self.rage = 0; //~ TP001
    }

    fn rest(&mut self) {
        self.rage = 0; //~ TP001
    }
}

impl crate::Horde {
    pub fn update(&mut self) {
        self.wave += 1; //~ TP001
    }
}

#[derive(Default)]
pub struct Pose(u8);

impl Pose {
    fn take(&self) -> u8 {
        self.0
    }
}
