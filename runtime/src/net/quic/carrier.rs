//! The network thread's end of a link: it carries the messages, from the first to the last.

use std::{
    future::pending,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    time::Duration,
};

use iroh::{
    RelayUrl, TransportAddr,
    endpoint::{Connection, SendStream, VarInt},
};
use n0_future::time::{Instant, sleep, sleep_until, timeout};
use tokio::sync::{mpsc as async_mpsc, watch};

use super::{
    handshake::Line,
    link::{Control, Link, LinkId, Outgoing, Standing, cost},
    reader::LinkReader,
    wiring::{KeepAlive, Report},
};

/// How long a peer has to earn trust: well over the longest frame that a game may take.
const STRANGER_TIME: Duration = Duration::from_secs(30);

/// A closing link delivers for this long at most, and only while the peer shows signs of life.
const FLUSH_TIME: Duration = Duration::from_secs(5);
const FLUSH_SILENCE: Duration = Duration::from_secs(1);
const FLUSH_STEP: Duration = Duration::from_millis(100);
/// Longer than a keep-alive takes to come, and well short of the time in which a host is replaced.
const SUSPECT_SILENCE: Duration = Duration::from_millis(400);

/// Makes both ends of a link. The future carries its messages, and ends when it has closed.
pub(super) fn start(
    id: LinkId,
    line: Line,
    reports: mpsc::Sender<Report>,
    keep_alive: watch::Receiver<Option<KeepAlive>>,
    suspects: async_mpsc::Sender<RelayUrl>,
    max_message_bytes: usize,
) -> (Link, impl Future<Output = ()>) {
    let (link, outgoing) = Link::new(id, line.connection.clone(), max_message_bytes);
    let Outgoing {
        messages,
        datagrams,
        backlog,
    } = outgoing;
    let control = link.control.clone();

    let carry = async move {
        let connection = line.connection;
        let reader = LinkReader::new(id, connection.clone(), reports, max_message_bytes);
        let mut writing = pin!(write_stream(line.send, messages, &backlog));
        // Only the reader may find the link dead: the peer's last messages can still be on their
        // way when it stops taking ours.
        let mut written = false;
        tokio::select! {
            _ = reader.read_stream(line.receive) => control.advance(Standing::Cut),
            () = vet(&control, &reader) => control.advance(Standing::Cut),
            () = control.reached(Standing::Closing) => {}
            _ = async {
                tokio::join!(
                    reader.read_datagrams(),
                    reader.watch_for_life(), suspect_relay(&connection, &reader, &suspects),
                    write_datagrams(&connection, datagrams, keep_alive),
                    async {
                        writing.as_mut().await;
                        written = true;
                    },
                    pending::<()>(),
                )
            } => {}
        }
        if !written && control.standing() == Standing::Closing {
            let _ = timeout(FLUSH_TIME, flush(writing, &connection, &reader)).await;
        }
        connection.close(VarInt::from_u32(0), b"");
    };
    (link, carry)
}

/// Ends if the peer stays a stranger for too long.
async fn vet(control: &Control, reader: &LinkReader) {
    if timeout(STRANGER_TIME, control.reached(Standing::Trusted))
        .await
        .is_ok()
    {
        if control.standing() == Standing::Trusted {
            reader.widen();
        }
        pending().await
    }
}

/// Names the link's relay once in each silence, since that may be what has died.
async fn suspect_relay(
    connection: &Connection,
    reader: &LinkReader,
    suspects: &async_mpsc::Sender<RelayUrl>,
) {
    let mut was_silent = false;
    loop {
        sleep(SUSPECT_SILENCE / 2).await;
        let is_silent = reader.silence() > SUSPECT_SILENCE;
        if !std::mem::replace(&mut was_silent, is_silent)
            && is_silent
            && let Some(path) = connection.paths().iter().find(|path| path.is_selected())
            && let TransportAddr::Relay(url) = path.remote_addr()
        {
            let _ = suspects.try_send(url.clone());
        }
    }
}

/// Writes messages until the game closes the link and the peer has them all, or it takes no more.
async fn write_stream(
    mut stream: SendStream,
    mut messages: async_mpsc::UnboundedReceiver<Arc<[u8]>>,
    backlog: &AtomicUsize,
) {
    while let Some(message) = messages.recv().await {
        let length = u32::try_from(message.len()).expect("the backlog's bound is under 4 GiB");
        if stream.write_all(&length.to_le_bytes()).await.is_err()
            || stream.write_all(&message).await.is_err()
        {
            return;
        }
        backlog.fetch_sub(cost(message.len()), Ordering::Relaxed);
    }
    if stream.finish().is_ok() {
        let _ = stream.stopped().await;
    }
}

/// Reliable messages do not put off a keep-alive, since one lost packet can hold them all up.
async fn write_datagrams(
    connection: &Connection,
    mut datagrams: async_mpsc::Receiver<Arc<[u8]>>,
    mut keep_alive: watch::Receiver<Option<KeepAlive>>,
) {
    let mut last_sent = Instant::now();
    loop {
        let current = keep_alive.borrow_and_update().clone();
        let due = async {
            let KeepAlive { message, interval } = current?;
            sleep_until(last_sent.checked_add(interval.max(Duration::from_millis(1)))?).await;
            Some(message)
        };
        let message = tokio::select! {
            biased;
            message = datagrams.recv() => message,
            Ok(()) = keep_alive.changed() => continue,
            Some(message) = due => Some(message),
        };
        let Some(message) = message else { return };
        let _ = connection.send_datagram(message.to_vec().into());
        last_sent = Instant::now();
    }
}

/// Lets the writer finish, unless the peer turns out to be dead.
async fn flush(
    writing: Pin<&mut impl Future<Output = ()>>,
    connection: &Connection,
    reader: &LinkReader,
) {
    let dead = async {
        let round_trip = connection.paths().iter().map(|path| path.rtt()).max();
        let step = FLUSH_STEP + round_trip.unwrap_or_default() * 3;
        loop {
            let packets = connection.stats().udp_rx.datagrams;
            sleep(step).await;
            if connection.stats().udp_rx.datagrams > packets {
                reader.note_heard();
            } else if reader.silence() > FLUSH_SILENCE {
                return;
            }
        }
    };
    tokio::select! {
        () = writing => {}
        () = dead => {}
    }
}
