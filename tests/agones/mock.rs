//! Agones' sidecar as its REST interface is documented, errors included.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};

#[derive(Default)]
pub struct GameServer {
    pub state: &'static str,
    /// Labels and annotations, as `kind/key`.
    pub metadata: BTreeMap<String, String>,
    /// Those that have been accepted and not yet stored. That takes until the watch's next turn, or while it `is_slow`.
    pub queued: BTreeMap<String, String>,
    pub is_slow: bool,
    /// The labels that Agones itself has put on it.
    pub labels: BTreeMap<String, String>,
    /// The count and capacity of `players`, if the Fleet declares it.
    pub players: Option<(u64, u64)>,
    /// The path of each request that was granted, in order.
    pub granted: Vec<String>,
    /// The path and status of each that was not.
    pub refused: Vec<(String, u16)>,
    /// Requests to hang up on, unread, before working again.
    pub hang_ups: u32,
    /// Whether a Ready is followed at once by an allocation, and its answer lost.
    pub loses_ready: bool,
}

impl GameServer {
    pub fn count(&self, path: &str) -> usize {
        self.granted.iter().filter(|granted| *granted == path).count()
    }

    fn describe(&self) -> Value {
        let status =
            json!({"state": self.state, "address": "127.0.0.1", "ports": [{"name": "game", "port": 7654}]});
        let stored = |kind: &str| {
            let own = |(key, value): (&String, &String)| {
                Some((format!("agones.dev/sdk-{}", key.strip_prefix(kind)?), value.clone()))
            };
            BTreeMap::from_iter(self.metadata.iter().filter_map(own))
        };
        let labels = BTreeMap::from_iter(stored("label/").into_iter().chain(self.labels.clone()));
        let object_meta = json!({"name": "arena-1", "labels": labels, "annotations": stored("annotation/")});
        json!({"object_meta": object_meta, "status": status})
    }

    fn answer(
        &mut self,
        method: &str,
        path: &str,
        body: Option<Value>,
    ) -> Result<Value, (u16, &'static str)> {
        let body = if method == "GET" { Value::Null } else { body.ok_or((400, "EOF"))? };
        match (method, path) {
            ("GET", "/gameserver") => return Ok(self.describe()),
            ("POST", "/health") => {}
            ("POST", "/ready") => self.state = if self.loses_ready { "Allocated" } else { "Ready" },
            ("POST", "/shutdown") => self.state = "Shutdown",
            ("PUT", "/metadata/label" | "/metadata/annotation") => {
                let (key, value) =
                    body["key"].as_str().zip(body["value"].as_str()).ok_or((400, "bad body"))?;
                self.queued.insert(format!("{}/{key}", &path["/metadata/".len()..]), value.into());
            }
            ("GET" | "PATCH", "/v1beta1/counters/players") => {
                let (count, capacity) = self.players.ok_or((500, "not found. players Counter not found"))?;
                let field = |name: &str| body[name].as_str().map(|text| text.parse::<u64>().unwrap());
                let (count, capacity) =
                    (field("count").unwrap_or(count), field("capacity").unwrap_or(capacity));
                if count > capacity && field("count").is_some() {
                    return Err((500, "out of range. Count must be within range [0,Capacity]"));
                }
                let count = count.min(capacity);
                self.players = Some((count, capacity));
                return Ok(
                    json!({"name": "players", "count": count.to_string(), "capacity": capacity.to_string()}),
                );
            }
            _ => return Err((404, "Not Found")),
        }
        Ok(json!({}))
    }
}

/// It holds its port from the start, but refuses connections until it listens.
pub struct Mock {
    socket: Socket,
    server: Arc<Mutex<GameServer>>,
}

impl Mock {
    pub fn new(capacity: Option<u64>) -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        let players = capacity.map(|capacity| (0, capacity));
        Self {
            socket,
            server: Arc::new(Mutex::new(GameServer { state: "Scheduled", players, ..Default::default() })),
        }
    }

    pub fn listen(&self) {
        self.socket.listen(16).unwrap();
        let (listener, server) = (TcpListener::from(self.socket.try_clone().unwrap()), self.server.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || serve(&stream, &server));
            }
        });
    }

    pub fn port(&self) -> u16 {
        self.socket.local_addr().unwrap().as_socket().unwrap().port()
    }

    pub fn get(&self) -> MutexGuard<'_, GameServer> {
        self.server.lock().unwrap()
    }
}

/// By hand, because the tests need to hang up in the middle of an exchange.
fn serve(mut stream: &TcpStream, server: &Mutex<GameServer>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let words: Vec<&str> = head.iter().take(1).flat_map(|line| line.split(' ')).collect();
    let [method, path, _] = words[..] else { return Ok(()) };
    if path == "/watch/gameserver" {
        return watch(stream, server);
    }
    let header =
        |name: &str| head.iter().find_map(|line| Some(line.to_lowercase().strip_prefix(name)?.to_owned()));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let is_json = header("content-type: ").is_some_and(|kind| kind == "application/json");

    let mut server = server.lock().unwrap();
    if server.hang_ups > 0 {
        server.hang_ups -= 1;
        return Ok(());
    }
    let (status, answer) =
        match server.answer(method, path, serde_json::from_slice(&body).ok().filter(|_| is_json)) {
            Ok(answer) => (200, answer),
            Err((status, message)) => (status, json!({"code": 2, "message": message})),
        };
    if status == 200 {
        server.granted.push(path.into())
    } else {
        server.refused.push((path.into(), status))
    }
    if path == "/ready" && server.loses_ready {
        return Ok(());
    }
    let answer = answer.to_string();
    write!(
        stream,
        "HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}",
        answer.len()
    )
}

fn watch(mut stream: &TcpStream, server: &Mutex<GameServer>) -> io::Result<()> {
    stream.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")?;
    let mut told = Value::Null;
    while told["status"]["state"] != "Shutdown" {
        let result = {
            let server = &mut *server.lock().unwrap();
            if !server.is_slow {
                server.metadata.append(&mut server.queued);
            }
            server.describe()
        };
        if told != result {
            told = result;
            let line = json!({ "result": told }).to_string();
            write!(stream, "{:x}\r\n{line}\n\r\n", line.len() + 1)?;
        }
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
