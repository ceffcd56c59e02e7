use super::*;

/// It has the name of a host-only set in another module.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Rules,
    Layer(u8),
}

pub fn plugin(app: &mut App) {
    app.configure_sets(Update, Phase::Layer(0).run_if(is_host))
        .add_systems(Update, (pulse.in_set(Phase::Rules), glow.in_set(Phase::Layer(1)), sway.in_set(Phase::Layer(0))));
}

fn pulse(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

fn glow(mut boss: Single<&mut Boss>) {
    boss.rage += 1;
}

fn sway(mut boss: Single<&mut Boss>) {
    boss.rage += 1; //~ TP001
}
