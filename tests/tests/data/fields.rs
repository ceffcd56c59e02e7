use glam::Vec3;
use torchpass::{prelude::*, sim::Cluster};

use crate::support::{assert_survives, bytes_of, crash_host, game_of, read, settle, write};

#[derive(Migratable, Default)]
struct Probe {
    #[sync(on_change = depth_changed)]
    depth: f32,
    #[sync(on_change = path_changed)]
    path: Vec<Vec3>,
    #[local]
    changes: u32,
}

impl Probe {
    fn depth_changed(&mut self, _: &mut Context, _: f32) {
        self.changes += 1;
    }

    fn path_changed(&mut self, _: &mut Context, _: Vec<Vec3>) {
        self.changes += 1;
    }
}

#[test]
fn nan_is_sent_once_however_often_it_is_touched() {
    let mut cluster = Cluster::new(1, game_of::<Probe>);
    let [host, client] = cluster.start();
    let set_nan = |probe: &mut Probe| (probe.depth, probe.path) = (f32::NAN, vec![Vec3::NAN]);
    let sent = |cluster: &mut Cluster| ["depth", "path"].map(|it| bytes_of(cluster, client, it));
    write(&mut cluster, host, set_nan);
    settle(&mut cluster);
    let before = sent(&mut cluster);

    for _ in 0..200 {
        write(&mut cluster, host, set_nan);
        cluster.step();
    }
    assert_eq!(sent(&mut cluster), before);
    for player in [host, client] {
        assert_eq!(read(&mut cluster, player, |it: &Probe| it.changes), 2);
    }

    write(&mut cluster, host, |it: &mut Probe| it.path[0].y = 1.0);
    settle(&mut cluster);
    let point = read(&mut cluster, client, |it: &Probe| it.path[0]);
    assert!(point.x.is_nan() && point.y.is_finite());
}

/// As if from another crate, and with no serde.
#[derive(Default, Clone, Copy, PartialEq, Debug)]
struct Angle(f32);

#[expect(clippy::cast_possible_truncation, clippy::trivially_copy_pass_by_ref)]
mod whole_degrees {
    use super::Angle;

    pub fn to_wire(angle: &Angle) -> i16 {
        angle.0.round() as i16
    }

    pub fn from_wire(degrees: i16) -> Angle {
        Angle(degrees.into())
    }
}

#[derive(Migratable, Default, Clone, PartialEq, Debug)]
struct Turret {
    #[sync(with = whole_degrees, on_change = turned)]
    aim: Angle,
    #[local]
    earlier_aims: Vec<Angle>,
}

impl Turret {
    fn turned(&mut self, _: &mut Context, old: Angle) {
        self.earlier_aims.push(old);
    }
}

#[test]
fn a_converted_field_is_sent_only_when_its_converted_value_changes() {
    let mut cluster = Cluster::new(1, game_of::<Turret>);
    let [host, client] = cluster.start();
    for degrees in [10.2, 10.4, 20.3] {
        write(&mut cluster, host, |it: &mut Turret| {
            it.aim = Angle(degrees);
        });
        settle(&mut cluster);
    }

    assert_eq!(read(&mut cluster, host, |it: &Turret| it.aim), Angle(20.3));
    crash_host(&mut cluster);
    let turret = read(&mut cluster, client, Turret::clone);
    assert_eq!(turret.aim, Angle(20.0));
    assert_eq!(turret.earlier_aims, [Angle(0.0), Angle(10.0)]);
}

#[test]
fn a_converted_field_is_saved() {
    #[derive(Migratable, Default, Clone, PartialEq, Debug)]
    struct Vane(#[sync(with = whole_degrees)] Angle);
    assert_survives(&Vane(Angle(-90.0)));
}

#[test]
fn a_build_that_renamed_and_reordered_its_rust_items_plays_with_one_that_did_not() {
    #[derive(Migratable, Default)]
    struct Clock {
        #[sync]
        hour: u8,
        #[sync]
        day: u8,
    }
    #[derive(Migratable, Default)]
    #[migratable(rename = "Clock")]
    struct Calendar {
        #[sync]
        day: u8,
        #[sync(rename = "hour")]
        a_time: u8,
    }
    let mut cluster = Cluster::new(1, game_of::<Clock>);
    let host = cluster.host();
    write(&mut cluster, host, |it| *it = Clock { hour: 9, day: 30 });

    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(game_of::<Calendar>(), &ticket, Config::default());
    cluster.run_for(Duration::from_secs(1));
    assert_eq!(
        read(&mut cluster, joiner, |it: &Calendar| (it.a_time, it.day)),
        (9, 30)
    );
}
