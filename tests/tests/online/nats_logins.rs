//! Logins, permissions and TLS on a real NATS server.

use std::{fs, time::Duration};

use async_nats::rustls::crypto::CryptoProvider;
use data_encoding::BASE64URL_NOPAD;
use nkeys::KeyPair;
use serde_json::{Value, json};
use tempfile::TempDir;
use torchpass::lobby::{
    Lobby, LobbyError, LobbyEvent, NatsConfig, NewRoom, Visibility, check_conformance,
};

use crate::{
    nats::{answer, lobby, search},
    nats_server::Server,
    providers::someone,
};

#[test]
#[ignore = "needs nats-server"]
fn a_login_comes_from_the_configuration_or_the_url_and_is_never_shown() {
    let server = Server::with(&["-js", "--user", "arena", "--pass", "s3cr@t"]);
    let in_url = NatsConfig::new(format!("nats://arena:s3cr%40t@127.0.0.1:{}", server.port));
    let given = server.config().user_and_password("arena", "s3cr@t");
    assert!(!format!("{in_url:?} {given:?}").contains("s3cr"));
    assert_eq!(search(in_url), Ok(vec![]));
    assert_eq!(search(given), Ok(vec![]));
    assert_eq!(search(server.config()), Err(LobbyError::LoginRefused));

    let server = Server::with(&["-js", "--auth", "t0ken"]);
    assert_eq!(search(server.config().token("t0ken")), Ok(vec![]));
    assert_eq!(
        search(server.config().token("wrong")),
        Err(LobbyError::LoginRefused)
    );
}

/// The server's configuration, as the manual gives it.
fn documented_configuration() -> &'static str {
    let (_, rest) = include_str!("../../../docs/nats.md")
        .split_once("```conf\n")
        .unwrap();
    rest.split_once("```").unwrap().0
}

fn as_player(server: &Server) -> NatsConfig {
    server.config().user_and_password("player", "change me")
}

#[test]
#[ignore = "needs nats-server"]
fn the_documented_permissions_are_enough() {
    let server = Server::configured(documented_configuration());
    let connect = || (someone(), lobby(as_player(&server)));
    check_conformance(connect, Duration::from_secs(20)).unwrap();
}

#[test]
#[ignore = "needs nats-server"]
fn each_documented_permission_is_needed_and_is_named_when_it_is_missing() {
    let whole = documented_configuration();
    let subjects = whole.lines().filter(|line| line.trim().starts_with('"'));
    assert!(subjects.clone().count() > 8);
    for line in subjects {
        let server = Server::configured(&whole.replace(&format!("{line}\n"), ""));
        let mut host = lobby(as_player(&server));
        host.create(someone(), &NewRoom::new(Visibility::Listed, 4));
        let error = match answer(&mut host) {
            LobbyEvent::Out(error) => error,
            _ => search(as_player(&server)).unwrap_err(),
        };
        let subject = line.split(['"', '*', '>']).nth(1).unwrap();
        assert!(
            matches!(&error, LobbyError::NotAllowed(why) if why.contains(subject)),
            "without {line}: {error}"
        );
    }
}

fn save(folder: &TempDir, name: &str, text: &str) -> String {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

/// The paths of a self-signed certificate and of its key.
fn certificate(folder: &TempDir, name: &str) -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = save(
        folder,
        &format!("{name}.key"),
        &made.signing_key.serialize_pem(),
    );
    (save(folder, name, &made.cert.pem()), key)
}

#[track_caller]
fn assert_setup_fails(config: NatsConfig, cause: &str) {
    let refused = search(config);
    assert!(
        matches!(&refused, Err(LobbyError::Setup(why)) if why.contains(cause)),
        "{refused:?}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn tls_trusts_the_configured_authority_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [(ours, key), (other, _)] = ["ours", "other"].map(|name| certificate(&folder, name));
    let server = Server::with(&["-js", "--tls", "--tlscert", &ours, "--tlskey", &key]);

    assert_eq!(search(server.config().root_certificates(&ours)), Ok(vec![]));
    assert_setup_fails(server.config().root_certificates(other), "certificate");
    assert_setup_fails(server.config(), "certificate");
    assert_setup_fails(
        server.config().root_certificates(key),
        "ours.key: it holds no certificate",
    );
    // To use the process's provider, rustls must first choose one, and panics if it has two.
    assert!(CryptoProvider::get_default().is_none());
}

#[test]
#[ignore = "needs nats-server"]
fn a_lobby_that_is_told_to_use_tls_never_does_without() {
    let (folder, plain) = (tempfile::tempdir().unwrap(), Server::start());
    let (roots, _) = certificate(&folder, "roots");
    assert_setup_fails(plain.config().root_certificates(roots), "TLS");
    let secure = plain.url().replace("nats:", "tls:");
    assert_setup_fails(NatsConfig::new(&secure), "TLS");
    assert_setup_fails(NatsConfig::new(format!("{secure},{}", plain.url())), "TLS");
}

#[test]
#[ignore = "needs nats-server"]
fn a_client_certificate_gets_in_where_one_is_required() {
    let folder = tempfile::tempdir().unwrap();
    let [(ours, key), known, unknown] =
        ["ours", "known", "unknown"].map(|name| certificate(&folder, name));
    let server = Server::with(&[
        "-js",
        "--tlsverify",
        "--tlscert",
        &ours,
        "--tlskey",
        &key,
        "--tlscacert",
        &known.0,
    ]);
    let config = || server.config().root_certificates(&ours);

    assert_eq!(
        search(config().client_certificate(&known.0, &known.1)),
        Ok(vec![])
    );
    assert!(search(config()).is_err());
    assert!(search(config().client_certificate(&unknown.0, &unknown.1)).is_err());
    assert_setup_fails(
        config().client_certificate(&known.0, &unknown.1),
        "unknown.key",
    );
}

/// A token in which `issuer` vouches for `subject`, as `nsc` would write it.
fn jwt(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let header = json!({ "typ": "JWT", "alg": "ed25519-nkey" });
    let claims = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats });
    let parts = [header, claims].map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes()));
    let signature = issuer.sign(parts.join(".").as_bytes()).unwrap();
    format!("{}.{}", parts.join("."), BASE64URL_NOPAD.encode(&signature))
}

#[test]
#[ignore = "needs nats-server"]
fn a_credentials_file_logs_in_to_an_operators_server() {
    let operator = KeyPair::new_operator();
    let [system, game, stranger] = [(); 3].map(|()| KeyPair::new_account());
    let limits = json!({
        "subs": -1, "data": -1, "payload": -1, "conn": -1, "mem_storage": -1, "streams": -1
    });
    let server = Server::configured(&format!(
        "jetstream {{}}\noperator: {}\nsystem_account: {1}\nresolver: MEMORY\n\
         resolver_preload {{ {1}: {2}, {3}: {4} }}",
        jwt(&operator, &operator, json!({ "type": "operator" })),
        system.public_key(),
        jwt(&operator, &system, json!({ "type": "account" })),
        game.public_key(),
        jwt(
            &operator,
            &game,
            json!({ "type": "account", "limits": limits })
        ),
    ));
    let folder = tempfile::tempdir().unwrap();
    let login = |account: &KeyPair| {
        let user = KeyPair::new_user();
        let claims = json!({ "type": "user", "subs": -1, "data": -1, "payload": -1 });
        let block =
            |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
        let text = block("NATS USER JWT", jwt(account, &user, claims))
            + &block("USER NKEY SEED", user.seed().unwrap());
        server
            .config()
            .credentials_file(save(&folder, "player.creds", &text))
    };

    assert_eq!(search(login(&game)), Ok(vec![]));
    assert_eq!(search(login(&stranger)), Err(LobbyError::LoginRefused));
    let missing = folder.path().join("missing.creds");
    assert_setup_fails(server.config().credentials_file(missing), "missing.creds");
}
