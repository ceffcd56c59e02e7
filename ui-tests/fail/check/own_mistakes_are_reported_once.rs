pub struct Hud {
    wave: u32,
}

fn show(_: u32) {}

#[torchpass::check(host)]
pub fn update(hud: &mut Hud) {
    hud.weve = 1;
    show("two");
    show(String::new());
    let _ = shwo(hud.wave);
}

fn main() {}
