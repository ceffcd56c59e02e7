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
