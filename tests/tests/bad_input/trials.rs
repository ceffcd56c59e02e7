//! Gives any bytes to a live game, and panics if that does harm. The fuzz targets share this file.
//!
//! The cluster is seeded, so traffic that is recorded in one run is valid in every other. Each
//! `real_*` function makes inputs from it, as a start for mutation.

use torchpass::{
    Delivery, Limits, Snapshot, Transport,
    prelude::*,
    sim::{Cluster, Packet},
};

use super::game::{Round, game, take_turn};

/// Parts of an input are separated by this, since a length would not survive a mutation.
const SEPARATOR: u8 = 0xf5;
const ESCAPE: u8 = 0xf6;
const MAX_PARTS: usize = 32;
const FRAME_RATE: u32 = 20;
const FRAME: Duration = Duration::from_millis(50);

fn config() -> Config {
    let mut limits = Limits::default();
    limits.max_message_bytes = 256 << 10;
    limits.max_memory_bytes = 2 << 20;
    Config::default()
        .limits(limits)
        .heirs(1)
        .tick_rate(FRAME_RATE)
        .minority_grace(2 * FRAME)
}

struct Table {
    cluster: Cluster,
    host: PlayerId,
    heir: PlayerId,
    other: PlayerId,
}

impl Table {
    /// Three players, one turn in.
    fn new() -> Self {
        let mut cluster = Cluster::new(1, game);
        let host = cluster.host_with(game(), config());
        cluster.set_frame_rate(host, FRAME_RATE);
        let [heir, other] = [(); 2].map(|()| add_player(&mut cluster, host));
        play(&mut cluster, 1);
        Self {
            cluster,
            host,
            heir,
            other,
        }
    }

    /// Every path on which a player may lie.
    fn paths(&self) -> [(PlayerId, PlayerId); 5] {
        let (host, heir, other) = (self.host, self.heir, self.other);
        [
            (heir, host),
            (other, host),
            (host, heir),
            (host, other),
            (other, heir),
        ]
    }

    fn tap_everyone(&self) {
        for player in [self.host, self.heir, self.other] {
            self.cluster.network().tap(player);
        }
    }

    fn send(&self, (from, to): (PlayerId, PlayerId), message: &[u8]) {
        // An earlier message may have cost the sender its link.
        let _ = (self.cluster.network()).inject(from, to, Delivery::Reliable, message);
    }

    /// Has whatever the host left behind promoted, played on and saved.
    fn replace_host(&mut self) {
        self.cluster.crash(self.host);
        for player in self.cluster.players() {
            self.cluster.session(player).report_host_lost(self.host);
        }
        self.cluster.run_for(Duration::from_millis(300) + 4 * FRAME);
        play(&mut self.cluster, 3);
        for host in self.cluster.hosts() {
            let _ = self.cluster.session(host).capture();
        }
    }
}

fn add_player(cluster: &mut Cluster, host: PlayerId) -> PlayerId {
    let ticket = cluster.ticket(host);
    let player = cluster.join_with(game(), &ticket, config());
    cluster.set_frame_rate(player, FRAME_RATE);
    cluster.run_for(5 * FRAME);
    player
}

fn play(cluster: &mut Cluster, turn: u8) {
    for player in cluster.players() {
        if let Some(mut cx) = cluster.session(player).cx() {
            take_turn(&mut cx, turn);
        }
    }
    cluster.run_for(3 * FRAME);
}

/// Each part is a byte that picks a path, and a message. The last path is a stranger's.
pub fn messages(input: &[u8]) {
    let mut table = Table::new();
    let parts = split(input);
    let paths = table.paths();
    let mut stranger = None;
    let mut host_lied = false;
    for (&path, message) in parts.iter().filter_map(|part| part.split_first()) {
        let path = paths.get(usize::from(path) % (paths.len() + 1)).copied();
        let path = path.unwrap_or_else(|| {
            let stranger = stranger.get_or_insert_with(|| {
                let mut endpoint = table.cluster.network().endpoint();
                endpoint.dial(&table.cluster.ticket(table.host).contacts()[0]);
                table.cluster.run_for(FRAME);
                endpoint
            });
            (stranger.player(), table.host)
        });
        host_lied |= path.0 == table.host;
        table.send(path, message);
    }
    table.cluster.run_for(2 * FRAME);
    play(&mut table.cluster, 2);

    assert_eq!(table.cluster.hosts().first(), Some(&table.host));
    let clock = table.cluster.cx(table.host).now().as_duration();
    assert!(clock <= table.cluster.now(), "the host's clock was moved");
    for player in [table.heir, table.other] {
        if let Some(Event::Ended { reason, .. }) = table.cluster.events(player).last() {
            let is_bad_state = matches!(reason, EndReason::BadState(_));
            assert!(host_lied || !is_bad_state, "the host passed on: {reason}");
        }
    }
    table.replace_host();
}

pub fn real_messages() -> Vec<Vec<u8>> {
    let mut table = Table::new();
    table.tap_everyone();
    play(&mut table.cluster, 2);
    // One frame goes as shards, and one as deflated parts.
    for length in [1500, 50_000] {
        let mut cx = table.cluster.cx(table.host);
        cx.send(Ref::system(), Round::note("long ".repeat(length / 5)));
        table.cluster.run_for(2 * FRAME);
    }
    add_player(&mut table.cluster, table.host);
    table.cluster.leave(table.host);
    table.cluster.run_for(10 * FRAME);

    let paths = table.paths();
    let mut inputs = Vec::new();
    for to in [table.host, table.heir, table.other] {
        let packets = table.cluster.network().take_tapped(to);
        let part = |Packet { from, bytes, .. }: &Packet| {
            let path = paths.iter().position(|&path| path == (*from, to));
            [&[path.unwrap_or(paths.len()) as u8], &bytes[..]].concat()
        };
        let parts: Vec<Vec<u8>> = packets.iter().map(part).collect();
        inputs.extend(parts.chunks(1).chain(parts.chunks(6)).map(join));
    }
    inputs
}

/// Each pair of parts is a delta's chunks, of which an empty one is left out. They are sent to both clients in real
/// envelopes, which the first byte picks, so that every mutation reaches the replica.
pub fn deltas(input: &[u8]) {
    static FRAMES: std::sync::LazyLock<Vec<Frame>> = std::sync::LazyLock::new(real_frames);

    let mut table = Table::new();
    table.cluster.hang(table.host);
    for pair in split(input).chunks_exact(2) {
        let Some((&pick, public)) = pair[0].split_first() else {
            continue;
        };
        let envelope = &FRAMES[usize::from(pick) % FRAMES.len()].envelope;
        let mut chunks = vec![public, &pair[1][..]];
        chunks.retain(|chunk| !chunk.is_empty());
        let chunks = postcard::to_stdvec(&chunks).unwrap();
        let frame = [&envelope[..], &chunks].concat();
        table.send((table.host, table.heir), &frame);
        table.send((table.host, table.other), &frame);
    }
    table.cluster.run_for(2 * FRAME);
    table.replace_host();
}

pub fn real_deltas() -> Vec<Vec<u8>> {
    let halves =
        |(pick, frame): (usize, Frame)| [[vec![pick as u8], frame.public].concat(), frame.secret];
    let frames = real_frames().into_iter().enumerate();
    let parts: Vec<Vec<u8>> = frames.flat_map(halves).collect();
    parts.chunks(2).chain(parts.chunks(6)).map(join).collect()
}

/// A frame ends in a list of one or two chunks.
struct Frame {
    envelope: Vec<u8>,
    public: Vec<u8>,
    secret: Vec<u8>,
}

impl Frame {
    const TAG: u8 = 192;

    fn parse(message: &[u8]) -> Option<Self> {
        let parse_from = |at| match postcard::take_from_bytes::<Vec<Vec<u8>>>(&message[at..]) {
            Ok((chunks, [])) if matches!(chunks.len(), 1 | 2) => Some(Self {
                envelope: message[..at].to_vec(),
                public: chunks[0].clone(),
                secret: chunks.get(1).cloned().unwrap_or_default(),
            }),
            _ => None,
        };
        (message[0] == Self::TAG).then(|| (1..message.len()).find_map(parse_from))?
    }
}

/// A turn's frames for an heir and for another player, and then a joiner's snapshot.
fn real_frames() -> Vec<Frame> {
    let mut table = Table::new();
    table.tap_everyone();
    play(&mut table.cluster, 2);
    let network = table.cluster.network().clone();
    let mut packets = [table.heir, table.other]
        .map(|to| network.take_tapped(to))
        .concat();

    let ticket = table.cluster.ticket(table.host);
    let joiner = table.cluster.join_with(game(), &ticket, config());
    network.tap(joiner);
    table.cluster.run_for(4 * FRAME);
    packets.extend(network.take_tapped(joiner));
    packets.dedup_by(|a, b| a.bytes == b.bytes);
    let frames = packets.iter().map(|packet| Frame::parse(&packet.bytes));
    frames.flatten().collect()
}

/// The input is a saved game's body. It gets a true header, or the checksum would refuse it unread.
pub fn saved_game(body: &[u8]) {
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), blake3::hash(body));
    let file = [MAGIC_AND_FORMAT, &length, checksum.as_bytes(), body].concat();
    let Ok(snapshot) = Snapshot::from_bytes(file) else {
        return;
    };
    let mut cluster = Cluster::new(1, game);
    let resume = |config| Session::host_saved(game(), &snapshot, config);
    let host = match cluster.launch(config(), resume) {
        Ok(host) => host,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    cluster.set_frame_rate(host, FRAME_RATE);
    let joiner = add_player(&mut cluster, host);
    play(&mut cluster, 2);
    if let Some(Event::Ended { reason, .. }) = cluster.events(joiner).last() {
        let is_banned = matches!(reason, EndReason::Banned(_));
        assert!(is_banned, "the file loaded, but then: {reason}");
    }
    cluster.session(host).capture().unwrap();
}

const MAGIC_AND_FORMAT: &[u8] = b"\x89TPS\r\n\x1a\n\x01\0\0\0";

pub fn real_saved_games() -> Vec<Vec<u8>> {
    let mut table = Table::new();
    let header = MAGIC_AND_FORMAT.len() + size_of::<u64>() + blake3::OUT_LEN;
    let body = |player| {
        let snapshot = table.cluster.session(player).capture_partial().unwrap();
        snapshot.as_bytes()[header..].to_vec()
    };
    [table.host, table.other].map(body).into()
}

fn join(parts: &[Vec<u8>]) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        SEPARATOR | ESCAPE => vec![ESCAPE, !byte],
        _ => vec![byte],
    };
    let escaped = parts.iter().map(|part| part.iter().flat_map(escape));
    let escaped: Vec<Vec<u8>> = escaped.map(Iterator::collect).collect();
    escaped.join(&SEPARATOR)
}

fn split(input: &[u8]) -> Vec<Vec<u8>> {
    let unescape = |part: &[u8]| {
        let mut bytes = part.iter().copied();
        let next = || match bytes.next()? {
            ESCAPE => bytes.next().map(|byte| !byte),
            byte => Some(byte),
        };
        std::iter::from_fn(next).collect()
    };
    let parts = input.split(|&byte| byte == SEPARATOR);
    parts.take(MAX_PARTS).map(unescape).collect()
}
