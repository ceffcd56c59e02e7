//! What someone with the game's login, and without a room's code, sees of it.

use async_nats::Subscriber;
use futures_util::StreamExt;
use tokio::runtime::{Builder, Runtime};
use torchpass::{Session, lobby::NatsLobby};

use crate::{
    game::game,
    nats_games::room_matches,
    nats_server::Server,
    sockets::{on_loopback, play, play_until_all_have},
};

/// Subscribes to every subject of the test's server, and so sees all that is ever stored or sent.
struct Listener {
    runtime: Runtime,
    client: async_nats::Client,
    everything: Subscriber,
}

impl Listener {
    fn start(server: &Server) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let (client, everything) = runtime.block_on(async {
            let client = async_nats::connect(server.url()).await.unwrap();
            let everything = client.subscribe(">").await.unwrap();
            client.request("$JS.API.INFO", "".into()).await.unwrap();
            (client, everything)
        });
        Self {
            runtime,
            client,
            everything,
        }
    }

    fn heard(mut self) -> String {
        self.runtime.block_on(async {
            self.client.publish("end", "".into()).await.unwrap();
            let mut heard = String::new();
            while let Some(message) = self
                .everything
                .next()
                .await
                .filter(|m| &*m.subject != "end")
            {
                let payload = String::from_utf8_lossy(&message.payload);
                heard += &format!("{} {:?} {payload}\n", message.subject, message.headers);
            }
            heard
        })
    }
}

/// Plays a game, and says which of its secrets a listener came to see.
fn secrets_seen(is_listed: bool) -> Vec<&'static str> {
    let server = Server::start();
    let listener = Listener::start(&server);
    let config = || {
        on_loopback()
            .listed(is_listed)
            .lobby(NatsLobby::new(server.config()).unwrap())
    };
    let mut players = vec![Session::host(game(), config()).unwrap()];
    players[0]
        .set_room_attribute("map", "the old docks")
        .unwrap();
    play(&mut players, room_matches);
    let code = players[0].room().unwrap().code.clone();
    assert_eq!(code.as_str().len(), if is_listed { 6 } else { 20 });

    players.push(Session::join_room(game(), &code, config()).unwrap());
    players[1]
        .set_member_attribute("team", "the red team")
        .unwrap();
    play_until_all_have(&mut players, 0);
    let [host, guest] = [0, 1].map(|index| players[index].me());
    play(&mut players, |players| {
        players[0].room().is_some_and(|room| {
            room.members
                .get(&guest)
                .is_some_and(|own| own.contains_key("team"))
                && room.attributes["torchpass.players"] == "2"
        })
    });
    // The start of a ticket is the game's id and secret, whichever addresses follow.
    let ticket = players[0].ticket().unwrap().to_string()[16..56].to_owned();
    drop(players);

    let heard = listener.heard();
    assert!(heard.contains("torchpass.record.") && heard.contains("torchpass.heartbeat."));
    let secrets = [
        ("code", code.to_string()),
        ("ticket", ticket),
        ("host", host.to_string()),
        ("guest", guest.to_string()),
        ("game", "online 1".into()),
        ("room attribute", "the old docks".into()),
        ("member attribute", "the red team".into()),
    ];
    let seen = secrets
        .into_iter()
        .filter(|(_, secret)| heard.contains(secret));
    seen.map(|(name, _)| name).collect()
}

#[test]
#[ignore = "needs nats-server"]
fn an_unlisted_room_shows_nothing_of_what_a_listed_one_does() {
    assert_eq!(
        secrets_seen(true),
        ["code", "ticket", "host", "guest", "game", "room attribute"]
    );
    assert_eq!(secrets_seen(false), [""; 0]);
}
