//! A small engine that keeps the live structs itself, on nothing but the public seam.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet},
};

use torchpass::{
    engine::{Edit, Handles, Runner, Start, Store, TypeIndex},
    prelude::*,
    sim::Network,
};

use crate::handles::Body;

#[derive(Migratable, Default)]
struct Crate {
    #[sync]
    weight: u32,
}

/// Its game has one type, so it need not look at the index.
#[derive(Default)]
struct Yard {
    crates: BTreeMap<ObjectId, Crate>,
    touched: BTreeSet<ObjectId>,
}

impl Store for Yard {
    fn get(&self, _: TypeIndex, object: ObjectId) -> Option<&dyn Any> {
        Some(self.crates.get(&object)?)
    }

    fn get_mut(&mut self, _: TypeIndex, object: ObjectId) -> Option<&mut dyn Any> {
        self.touched.insert(object);
        Some(self.crates.get_mut(&object)?)
    }

    fn update(
        &mut self,
        _: TypeIndex,
        object: ObjectId,
        write: &mut dyn FnMut(&mut dyn Any) -> bool,
    ) {
        if let Some(value) = self.crates.get_mut(&object) {
            write(value);
        }
    }

    fn insert(
        &mut self,
        _: TypeIndex,
        object: ObjectId,
        value: Option<&mut dyn Any>,
        _: &mut Handles,
    ) {
        let value = value.and_then(|it| it.downcast_mut()).map(std::mem::take);
        self.touched.insert(object);
        self.crates.insert(object, value.unwrap_or_default());
    }

    fn remove(&mut self, _: TypeIndex, object: ObjectId) -> Option<Box<dyn Any + Send>> {
        self.touched.insert(object);
        Some(Box::new(self.crates.remove(&object)?))
    }

    fn iter(&self, _: TypeIndex) -> Box<dyn Iterator<Item = (ObjectId, &dyn Any)> + '_> {
        Box::new(
            self.crates
                .iter()
                .map(|(&object, value)| (object, value as &dyn Any)),
        )
    }

    fn drain_touched(&mut self, _: TypeIndex, out: &mut Vec<ObjectId>) {
        out.extend(std::mem::take(&mut self.touched));
    }
}

struct Machine(Runner, Yard);

impl Machine {
    fn start(network: &Network, start: Start) -> Self {
        let game = Game::new("yard", "1").component::<Crate>();
        let config = Config::default().transport(network.endpoint());
        let mut machine = Self(Runner::new(&game, config, start).unwrap(), Yard::default());
        machine.0.start(&mut machine.1).unwrap();
        machine
    }

    fn edit(&mut self, object: ObjectId, weight: Option<u32>) {
        let Self(runner, yard) = self;
        let ty = runner.type_index(TypeId::of::<Crate>()).unwrap();
        yard.touched.insert(object);
        let edit = if let Some(weight) = weight {
            yard.crates.insert(object, Crate { weight });
            Edit::Added(ty, object)
        } else {
            yard.crates.remove(&object);
            Edit::Removed(ty, object, None)
        };
        runner.apply(yard, vec![edit]);
    }

    fn spawn(&mut self, weight: u32) -> ObjectId {
        let object = self.0.adopt(Body(weight)).unwrap();
        self.edit(object, Some(weight));
        object
    }

    fn weights(&self) -> Vec<u32> {
        self.1.crates.values().map(|it| it.weight).collect()
    }
}

fn run(network: &Network, machines: &mut [&mut Machine], seconds: u32) {
    for _ in 0..seconds * 50 {
        for Machine(runner, yard) in &mut *machines {
            runner.update(yard);
        }
        network.advance(Duration::from_millis(20));
    }
}

#[test]
fn an_engine_of_its_own_plays_through_a_crash() {
    let network = Network::new(1);
    let mut host = Machine::start(&network, Start::Host);
    let [first, second, _] = [1, 2, 3].map(|weight| host.spawn(weight));
    let join = |host: &Machine| Machine::start(&network, Start::Join(host.0.ticket().unwrap()));
    let mut heir = join(&host);
    run(&network, &mut [&mut host, &mut heir], 1);

    host.edit(first, None);
    heir.edit(second, None);
    run(&network, &mut [&mut host, &mut heir], 1);
    assert_eq!(heir.weights(), [2, 3], "what a client removes is put back");

    network.crash(host.0.me());
    run(&network, &mut [&mut heir], 10);
    heir.spawn(4);
    let mut joiner = join(&heir);
    run(&network, &mut [&mut heir, &mut joiner], 1);
    assert_eq!(joiner.weights(), [2, 3, 4]);
}
