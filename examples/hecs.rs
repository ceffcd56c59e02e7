//! A session mirrored into a `hecs::World`: a wolf hunts on through the host's crash, and its prey is
//! another entity on each machine.
//!
//! It runs on the simulator, so it opens no socket: `cargo run --bin hecs`.
#![deny(warnings)]

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use torchpass::{Handle, prelude::*, sim::Cluster};

/// In a synced field, it arrives as each machine's own entity for the same object.
#[derive(RewriteRefs, Serialize, Deserialize, Clone, Copy, PartialEq)]
struct Entity(hecs::Entity);

impl Handle for Entity {
    fn null() -> Self {
        Self(hecs::Entity::DANGLING)
    }

    fn to_bits(self) -> u64 {
        // Small numbers must be valid bits, and hecs has no generation 0.
        self.0.to_bits().get() - (1 << 32)
    }

    fn from_bits(bits: u64) -> Self {
        hecs::Entity::from_bits(bits.wrapping_add(1 << 32)).map_or(Self::null(), Self)
    }
}

#[derive(Migratable, Default, Clone)]
struct Animal {
    #[sync]
    name: String,
    #[sync]
    at: i32,
}

#[derive(Migratable, Default, Clone)]
struct Hunter {
    #[sync]
    prey: Option<Entity>,
}

/// One machine's engine.
#[derive(Default)]
struct Engine {
    world: hecs::World,
    /// The session has unbound an object's handle by the time we hear that it is gone.
    entities: BTreeMap<ObjectId, hecs::Entity>,
}

impl Engine {
    /// Brings every `T` in the world up to date.
    fn mirror<T: Migratable + Clone>(&mut self, session: &mut Session) {
        let Self { world, entities } = self;
        let changed = session.take_changed::<T>();
        let Some(mut cx) = session.cx() else { return };
        for target in changed {
            let object = target.id();
            if let Some(value) = cx.get(target).cloned() {
                let entity = *entities.entry(object).or_insert_with(|| world.spawn(()));
                world.insert_one(entity, value).expect("it is listed");
                cx.bind_handle(object, Entity(entity));
            } else if cx.exists(object) {
                world
                    .remove_one::<T>(entities[&object])
                    .expect("it had one");
            } else if let Some(entity) = entities.remove(&object) {
                world.despawn(entity).expect("it was listed");
            }
        }
    }

    /// The host's system. It reads the engine's world, and writes to the session.
    fn hunt(&self, cx: &mut Context) -> Option<()> {
        let mut hunters = self.world.query::<(hecs::Entity, &Animal, &Hunter)>();
        let (entity, animal, hunter) = hunters.iter().next()?;
        let wolf = Ref::<Animal>::new(cx.object_of(Entity(entity))?);
        let Some(prey) = hunter.prey else {
            let mut sheep = self
                .world
                .query::<(hecs::Entity, &Animal)>()
                .without::<&Hunter>();
            let (nearest, _) = sheep
                .iter()
                .min_by_key(|(_, it)| it.at.abs_diff(animal.at))?;
            cx.get_mut(wolf.sibling::<Hunter>())?.prey = Some(Entity(nearest));
            return Some(());
        };
        match self.world.get::<&Animal>(prey.0).ok()?.at - animal.at {
            0 => _ = cx.despawn(cx.object_of(prey)?),
            gap => cx.get_mut(wolf)?.at += gap.signum(),
        }
        Some(())
    }

    fn describe(&self) -> String {
        let mut hunters = self.world.query::<(&Animal, &Hunter)>();
        let (wolf, hunter) = hunters.iter().next().expect("the wolf lives");
        let hunt = hunter.prey.map_or("rests".into(), |Entity(prey)| {
            let sheep = self.world.get::<&Animal>(prey).expect("it is bound");
            format!("hunts {} ({prey:?})", sheep.name)
        });
        let animals = self.entities.len();
        format!("{animals} alive; the wolf {hunt}, at {}", wolf.at)
    }
}

fn main() {
    let mut cluster = Cluster::new(1, || {
        Game::new("wolf", "1")
            .component::<Animal>()
            .component::<Hunter>()
    });
    let [a, b, c] = cluster.start();
    let mut engines = BTreeMap::from([a, b, c].map(|player| (player, Engine::default())));
    // An entity that is one machine's own, so that its numbers differ.
    engines.entry(c).or_default().world.spawn(("camera",));

    let mut cx = cluster.cx(a);
    let [wolf, ..] = [("Wolf", 0), ("Dolly", 30), ("Shaun", 120)].map(|(name, at)| {
        let name = name.into();
        cx.spawn(Animal { name, at })
    });
    cx.insert(wolf, Hunter::default());

    let mut play = |cluster: &mut Cluster, seconds| {
        cluster.play_for(Duration::from_secs(seconds), |cluster, player| {
            let (engine, session) = (engines.entry(player).or_default(), cluster.session(player));
            engine.mirror::<Animal>(session);
            engine.mirror::<Hunter>(session);
            if let Some(mut cx) = session.cx().filter(|cx| cx.is_host()) {
                engine.hunt(&mut cx);
            }
        });
        for (player, machine) in [(b, "B"), (c, "C")] {
            println!("{machine} sees {}", engines[&player].describe());
        }
    };

    play(&mut cluster, 1);
    println!("A, the host, crashes.");
    cluster.crash(a);
    play(&mut cluster, 5);
}
