//! The operator's certificate, on TCP and on QUIC.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use web_transport_quinn::proto::ConnectRequest;
use web_transport_quinn::quinn::crypto::rustls::QuicClientConfig;
use web_transport_quinn::quinn::{self, Endpoint};

use super::*;

const SETTINGS: &str =
    "--bots 0 --web 127.0.0.1:0 --web-certificate chain.pem --web-key key.pem --config room.toml";

/// The certificate and the key as Windows would save them, and a client that trusts only that certificate.
fn certificate() -> (String, String, Arc<ClientConfig>) {
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "the server has no other provider")]
    let mut config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    // A resumed session is shown no certificate.
    config.resumption = tokio_rustls::rustls::client::Resumption::disabled();
    config.alpn_protocols = vec![b"h3".into(), b"http/1.1".into()];
    let [chain, key] = [made.cert.pem(), made.signing_key.serialize_pem()]
        .map(|pem| format!("\u{feff}{}\r\n", pem.replace('\n', "\r\n")));
    (chain, key, Arc::new(config))
}

fn fetch_offer(krait: &Krait, trust: &Arc<ClientConfig>) -> Option<String> {
    let connection = ClientConnection::new(trust.clone(), "localhost".try_into().unwrap()).unwrap();
    let (mut stream, mut answer) = (StreamOwned::new(connection, connect(krait)), String::new());
    stream.write_all(b"GET /connect.json HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n").ok()?;
    stream.read_to_string(&mut answer).ok().map(|_| answer)
}

async fn webtransport(
    krait: &Krait,
    trust: &Arc<ClientConfig>,
    origin: &str,
) -> anyhow::Result<web_transport_quinn::Session> {
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(trust.clone())?));
    let mut transport = quinn::TransportConfig::default();
    transport.initial_mtu(1400);
    config.transport_config(Arc::new(transport));
    let connection =
        Endpoint::client("127.0.0.1:0".parse()?)?.connect_with(config, krait.web.parse()?, "localhost")?;
    let mut request = ConnectRequest::new("https://localhost/webtransport".parse::<url::Url>()?);
    request.headers.insert("origin", origin.parse()?);
    Ok(web_transport_quinn::Session::connect(connection.await?, request).await?)
}

/// Plays until the client has had this many more snapshots.
async fn play(link: &web_transport_quinn::Session, session: &mut Session, origin: Instant, snapshots: u64) {
    let (goal, mut datagram) = (session.stats().snapshots + snapshots, [0; MAX_DATAGRAM_BYTES]);
    while session.stats().snapshots < goal {
        assert!(session.next_transmit_at().is_some(), "the client has closed");
        while let Some(length) = session.transmit(origin.elapsed(), &mut datagram) {
            link.send_datagram(datagram[..length].to_vec().into()).unwrap();
        }
        if let Ok(datagram) = tokio::time::timeout(Duration::from_millis(20), link.read_datagram()).await {
            session.receive(origin.elapsed(), &mut datagram.unwrap().to_vec());
        }
    }
}

#[tokio::test]
async fn a_renewed_certificate_is_taken_up_and_half_of_one_is_not() {
    let ((old_chain, old_key, old), (new_chain, new_key, new)) = (certificate(), certificate());
    // So much food that the first snapshots are as large as any can be.
    let settings = "world = 4000\narena.food = 8000\nnetwork.timeout_ms = 120000\nbrowsers.idle_ms = 120000";
    let folder = Folder::with(&[("chain.pem", &old_chain), ("key.pem", &old_key), ("room.toml", settings)]);
    let krait = folder.serve(SETTINGS);
    let offer = fetch_offer(&krait, &old).unwrap();
    assert!(
        offer.contains(r#""certificate_hash":null"#) && offer.contains("https://localhost:443/"),
        "{offer}"
    );
    assert!(webtransport(&krait, &old, "https://games.example").await.is_err());

    let (link, origin) = (webtransport(&krait, &old, "https://localhost").await.unwrap(), Instant::now());
    let mut options = Options::default();
    options.timeout = 2 * PATIENCE;
    let mut session = Session::new(options, origin.elapsed());
    play(&link, &mut session, origin, 20).await;
    assert_eq!(session.stats().loss_down, 0.0);

    await_refusal(&krait, "origin", 1);

    fs::write(folder.path("chain.pem"), new_chain).unwrap();
    eventually("the warning", || folder.read("log").contains("it is not the key of chain.pem").then_some(()));
    assert!(fetch_offer(&krait, &old).is_some());
    fs::write(folder.path("key.pem"), new_key).unwrap();
    eventually("the new certificate", || fetch_offer(&krait, &new));
    assert!(
        fetch_offer(&krait, &old).is_none() && webtransport(&krait, &new, "https://localhost").await.is_ok()
    );
    play(&link, &mut session, origin, 100).await;
}

#[tokio::test]
async fn a_handshake_that_stalls_and_a_session_that_is_silent_are_closed() {
    let (chain, key, trust) = certificate();
    let folder =
        Folder::with(&[("chain.pem", &chain), ("key.pem", &key), ("room.toml", "browsers.idle_ms = 3000")]);
    let krait = folder.serve(SETTINGS);
    let mut stalled = connect(&krait);
    webtransport(&krait, &trust, "https://localhost").await.unwrap().closed().await;
    await_close(&mut stalled);
    await_refusal(&krait, "bad_handshake", 1);
    await_refusal(&krait, "idle", 1);
}

#[tokio::test]
async fn webtransport_has_the_same_limits_on_an_address_a_message_and_a_rate() {
    let (chain, key, trust) = certificate();
    let settings = "trusted_addresses = []\nnetwork.connections_per_address = 1\nbrowsers.idle_ms = 120000";
    let folder = Folder::with(&[("chain.pem", &chain), ("key.pem", &key), ("room.toml", settings)]);
    let krait = folder.serve(SETTINGS);
    let mut links = Vec::new();
    while let Ok(link) = webtransport(&krait, &trust, "https://localhost").await {
        links.push(link);
        assert!(links.len() <= 4);
    }
    links[3].send_datagram(vec![0; MAX_DATAGRAM_BYTES + 1].into()).unwrap();
    links[3].closed().await;
    for _ in 0..1000 {
        (0..50).for_each(|_| _ = links[0].send_datagram(vec![0; 8].into()));
        if tokio::time::timeout(Duration::from_millis(2), links[0].closed()).await.is_ok() {
            break;
        }
    }
    ["too_many_from_address", "bad_message", "too_fast"]
        .into_iter()
        .for_each(|reason| await_refusal(&krait, reason, 1));
}

#[test]
fn a_certificate_that_cannot_be_used_stops_the_start_with_the_cause() {
    let ((chain, key, _), (_, other_key, _)) = (certificate(), certificate());
    for (chain, key, cause) in [
        (&chain, &other_key, "key.pem: it is not the key of chain.pem"),
        (&key, &key, "chain.pem: it holds no certificate"),
        (&chain, &chain, "key.pem: it holds no private key"),
    ] {
        let (code, _, errors) =
            Folder::with(&[("chain.pem", chain), ("key.pem", key), ("room.toml", "")]).run(SETTINGS);
        assert!(code == 2 && errors.contains(cause), "{errors}");
    }
    assert!(
        Folder::with(&[]).run("--web 127.0.0.1:0 --web-key key.pem").2.contains("needs `web_certificate`")
    );
}
