use super::*;
use crate::{
    Config, Limits,
    ids::{Contact, ObjectId, PlayerKey, Tick},
    replica::{
        Delta, Invocation, MAX_PLAYER_ENTRIES, PendingCall, RpcIndex, Secrets, SessionState,
        TypeIndex,
    },
    replication::Frame,
    schema::Packed,
};

/// Sends the `step`th frame from now, which gives one table `len` rows and fills them with new objects.
fn fill_table(cluster: &mut Cluster, host: PlayerId, to: PlayerId, step: u64, ty: usize, len: u32) {
    let replica = replica(cluster, host);
    let version = replica.version().unwrap();
    let one_run = postcard::to_stdvec(&(1u64, len)).unwrap();
    let objects = vec![(ObjectId::spawned(version.term, step << 32), len)];
    let rows = vec![(TypeIndex::at(ty), len, one_run, objects)];
    let (none, empty) = (None::<()>, Vec::<()>::new());
    let chunk = postcard::to_stdvec(&(rows, &empty, none, none, &empty)).unwrap();
    let frame = Frame {
        repairs: None,
        epoch: version.term.epoch,
        nonce: version.term.nonce,
        tick: Tick(version.tick.0 + step),
        time: replica.time(),
        takeover: None,
        handoff: None,
        delta: Delta {
            base: Some(Tick(1)),
            secrets: Secrets::Changed,
            chunks: vec![serde_bytes::Bytes::new(&chunk)],
        },
    };
    send(cluster, host, to, &frame.encode());
}

#[test]
fn tables_cannot_pass_the_memory_limit_one_at_a_time() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| {
        Config::default().limits(Limits {
            max_memory_bytes: 1 << 20,
            ..Limits::default()
        })
    });
    let [host, client] = cluster.start();
    cluster.hang(host);
    fill_table(&mut cluster, host, client, 1, 0, 3500);
    cluster.run_for(SECOND / 10);
    assert_eq!(cluster.cx(client).iter::<Cart>().count(), 3500);

    fill_table(&mut cluster, host, client, 2, 1, 3500);
    let reason = ending(&mut cluster, client).to_string();
    assert!(reason.contains("max_memory_bytes"), "{reason}");
}

#[test]
fn short_frames_that_are_a_lot_of_work_are_spread_over_updates() {
    let (mut cluster, [host, client, _]) = three_players();
    cluster.hang(host);
    cluster.hang(client);
    for step in 1..=20 {
        fill_table(&mut cluster, host, client, step, 1, 10_000);
    }
    cluster.run_for(SECOND / 10);

    // All of them would despawn and spawn 390,000 objects.
    let events = cluster.session(client).update().len();
    assert!((60_000..90_000).contains(&events), "{events}");
}

#[test]
fn records_that_no_host_writes_never_reach_a_replica() {
    fn add_crowd(session: &mut SessionState, host: PlayerId) {
        for number in 0..MAX_PLAYER_ENTRIES {
            let mut entry = session.players.get(&host).unwrap().clone();
            let key = PlayerKey::from_bytes(blake3::hash(&number.to_le_bytes()).into());
            entry.contact = Contact::new(key, Vec::new());
            session.players.set(key.player(), entry);
        }
    }
    type Forgery = fn(&mut SessionState, PlayerId);
    let forgeries: [(Forgery, &str); 4] = [
        (add_crowd, "more players than a game can have"),
        (
            |session, host| {
                (session.players).edit(&host, |entry| entry.address = Some("\x1b[2J".into()))
            },
            "address",
        ),
        (
            |session, _| session.bans.set(PlayerId::default(), "a".repeat(100_000)),
            "not plain text",
        ),
        (
            |session, _| session.variables.set("\x07".into(), Packed::default()),
            "not plain text",
        ),
    ];
    for (forgery, flaw) in forgeries {
        let (mut cluster, [host, heir, _]) = three_players();
        forgery(
            &mut cluster.session(host).host_mut().1.replica.session,
            host,
        );
        let reason = ending(&mut cluster, heir).to_string();
        assert!(reason.contains(flaw), "{reason}");
        assert_eq!(replica(&mut cluster, heir).session.players.len(), 3);
    }
}

#[test]
fn a_host_cannot_run_a_hosts_rpc_on_a_client() {
    let (mut cluster, [host, client, _]) = three_players();
    let call = Invocation {
        object: client.into(),
        ty: TypeIndex::at(0),
        rpc: RpcIndex(0),
        args: Packed::pack((), |_, _| {}, &Default::default()).unwrap(),
        about: None,
    };
    let (hosting, state) = cluster.session(host).host_mut();
    let pending = PendingCall::ToAll {
        origin: state.requests.unqueued_id(),
        call,
    };
    hosting
        .controls()
        .outbox
        .enqueue(pending, None, &mut state.replica, Default::default());
    cluster.assert_agreement();
    assert_eq!(
        cart(&mut cluster, client, client, |cart| cart.rewards_run),
        0
    );
}
