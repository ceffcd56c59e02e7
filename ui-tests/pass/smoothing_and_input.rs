//! Every shape of type can be smooth, or an input, with nothing in scope.

#![deny(warnings, missing_docs)]

mod game {
    use serde::{Deserialize, Serialize};

    #[derive(torchpass::Input, Serialize, Deserialize, Clone, PartialEq, Default)]
    pub struct Pad<T>(pub T, #[latch] pub bool);

    #[derive(torchpass::Input, Serialize, Deserialize, Clone, PartialEq, Default)]
    pub enum Order {
        #[default]
        Wait,
        March(u8),
    }

    #[derive(torchpass::Migratable, Default)]
    pub struct Body<T> {
        #[sync(smooth, predicted, rename = "place")]
        pub at: T,
        #[sync(smooth, private)]
        heat: Option<(f32, f32)>,
    }

    #[derive(torchpass::Migratable, Serialize, Deserialize, Clone, PartialEq, Default)]
    #[sync(smooth = Self::nearer)]
    pub enum Pose {
        #[default]
        Up,
        Down,
    }

    impl Pose {
        fn nearer(self, to: Self, t: f32) -> Self {
            if t < 0.5 { self } else { to }
        }
    }

    #[torchpass::methods]
    impl Pose {
        #[input]
        fn duck(&mut self, _: &mut torchpass::Context, _: &Pad<f32>, _: std::time::Duration) {}

        #[input]
        fn obey(&self, _: &torchpass::Context, _: &Order, _: std::time::Duration) {}
    }
}

fn main() {
    let types = || {
        torchpass::Game::new("shapes", "1")
            .system::<game::Body<[f32; 2]>>()
            .player::<game::Pose>()
    };
    let mut cluster = torchpass::sim::Cluster::new(1, types);
    let [host, guest] = cluster.start();
    let mut cx = cluster.cx(guest);
    cx.set_input(game::Pad(1.0_f32, true));
    cx.set_input(game::Order::March(1));
    assert_eq!(
        cx.seen(torchpass::Ref::<game::Body<[f32; 2]>>::system())
            .unwrap()
            .at,
        [0.0; 2]
    );
    assert!(cx.seen(torchpass::Ref::<game::Pose>::player(host)) == Some(game::Pose::Up));
}
