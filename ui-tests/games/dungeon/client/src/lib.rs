//! It has torchpass only through `rules`.

use rules::{
    Horde,
    net::{self, Context, Net},
    waves::{self, shake as rumble},
};

macro_rules! log {
    ($value:expr) => {
        println!("{}", $value)
    };
}

pub fn frame(net: &Net, horde: &mut Horde, cx: &Context) {
    rumble(horde);
    log!(waves::announce(horde));
    if net.is_in_charge() {
        horde.shake = 0;
    }
    if net::is_boss(cx) {
        waves::skip(horde);
    } else {
        horde.shake = 1;
    }
    if net.follows() {
        return;
    }
    horde.wave = 0; //~ TP001
}

pub fn cheat(net: &Net, horde: &mut Horde) -> Result<(), &'static str> {
    horde.shake = 2;
    net::must_lead(net)?;
    horde.wave = 7; //~ TP001
    Ok(())
}
