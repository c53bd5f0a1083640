//! The sidecar's REST interface.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{Method, Request, Response};
use ureq::{Agent, Body};

/// Well inside Agones' default health period of 5 s.
const TIMEOUT: Duration = Duration::from_secs(1);
/// For an answer, or a line of the watch. Kubernetes stores no object this large.
const MAX_ANSWER_BYTES: u64 = 2 << 20;
const MAX_QUOTED_CHARS: usize = 200;

#[derive(Debug, thiserror::Error)]
pub(super) enum SidecarError {
    #[error("it does not answer: {0}")]
    Unreachable(#[from] ureq::Error),
    #[error("it answers {status} {message:?}")]
    Refused { status: u16, message: String },
    #[error("its answer is not what Agones sends")]
    BadAnswer,
}

#[derive(Deserialize)]
pub(super) struct GameServer {
    pub status: Status,
    #[serde(default)]
    pub object_meta: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub labels: HashMap<String, String>,
    annotations: HashMap<String, String>,
}

impl Metadata {
    /// One from [`Sidecar::set_metadata`].
    pub fn own_annotation(&self, key: &str) -> Option<&String> {
        self.annotations.get(&format!("agones.dev/sdk-{key}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    pub state: String,
    pub address: String,
    pub ports: Vec<Port>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(super) struct Port {
    pub port: u16,
}

#[derive(Clone)]
pub(super) struct Sidecar {
    agent: Agent,
    port: u16,
}

impl Sidecar {
    pub fn new(port: u16) -> Self {
        // It is in this pod, so no proxy from the environment applies and no redirect is followed.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        Self { agent: config.timeout_global(Some(TIMEOUT)).build().into(), port }
    }

    /// `what` is `ready`, `health` or `shutdown`.
    pub fn post(&self, what: &str) -> Result<(), SidecarError> {
        self.send(Method::POST, what, &json!({}))
    }

    /// `kind` is `label` or `annotation`. Agones puts `agones.dev/sdk-` before the key.
    pub fn set_metadata(&self, kind: &str, key: &str, value: &str) -> Result<(), SidecarError> {
        self.send(Method::PUT, &format!("metadata/{kind}"), &json!({ "key": key, "value": value }))
    }

    /// `field` is `count` or `capacity`. 64-bit integers travel as strings.
    pub fn set_players(&self, field: &str, value: u64) -> Result<(), SidecarError> {
        self.send(Method::PATCH, "v1beta1/counters/players", &json!({ field: value.to_string() }))
    }

    pub fn player_capacity(&self) -> Result<u64, SidecarError> {
        let counter: Value = self.get("v1beta1/counters/players")?;
        counter["capacity"].as_str().and_then(|text| text.parse().ok()).ok_or(SidecarError::BadAnswer)
    }

    pub fn status(&self) -> Result<Status, SidecarError> {
        Ok(self.get::<GameServer>("gameserver")?.status)
    }

    /// Hands `each` the GameServer as it is and then every change, until the sidecar hangs up.
    pub fn watch(&self, mut each: impl FnMut(GameServer)) -> Result<(), SidecarError> {
        #[derive(Deserialize)]
        struct Line {
            result: GameServer,
        }

        let request = self.agent.get(self.url("watch/gameserver")).config().timeout_global(None);
        let response = request.build().call()?;
        if !response.status().is_success() {
            return read(response).map(drop);
        }
        let (mut lines, mut line) = (BufReader::new(response.into_body().into_reader()), Vec::new());
        while lines.by_ref().take(MAX_ANSWER_BYTES).read_until(b'\n', &mut line).map_err(ureq::Error::from)?
            > 0
        {
            if !line.trim_ascii().is_empty() {
                each(parse::<Line>(&line)?.result);
            }
            line.clear();
        }
        Ok(())
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, SidecarError> {
        parse(&read(self.agent.get(self.url(path)).call()?)?)
    }

    fn send(&self, method: Method, path: &str, body: &Value) -> Result<(), SidecarError> {
        let request = Request::builder().method(method).uri(self.url(path));
        let request = request.header("Content-Type", "application/json").body(body.to_string());
        read(self.agent.run(request.map_err(ureq::Error::from)?)?).map(drop)
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, SidecarError> {
    serde_json::from_slice(bytes).map_err(|_| SidecarError::BadAnswer)
}

/// The body of a good answer. A refusal's is `{"code", "message"}`.
fn read(mut response: Response<Body>) -> Result<Vec<u8>, SidecarError> {
    let bytes = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
    if response.status().is_success() {
        return Ok(bytes);
    }
    let refusal: Value = parse(&bytes).unwrap_or_default();
    let message = refusal["message"].as_str().unwrap_or_default().chars().take(MAX_QUOTED_CHARS).collect();
    Err(SidecarError::Refused { status: response.status().as_u16(), message })
}
