//! The manifests in `tools/deploy`, against a model of Agones' allocator and autoscaler.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use yaml_rust2::{Yaml, YamlLoader};

use crate::harness::Folder;

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/deploy");

fn parse(text: &str) -> Yaml {
    YamlLoader::load_from_str(text).unwrap().remove(0)
}

fn spec(name: &str) -> Yaml {
    parse(&fs::read_to_string(format!("{DEPLOY}/{name}.yaml")).unwrap())["spec"].clone()
}

/// What Agones puts on an allocated room of an old version.
pub fn overflow_labels() -> BTreeMap<String, String> {
    let labels = spec("fleet")["allocationOverflow"]["labels"].clone().into_hash().unwrap();
    labels
        .into_iter()
        .map(|(key, value)| (key.into_string().unwrap(), value.into_string().unwrap()))
        .collect()
}

#[derive(Clone, Copy, Default)]
struct Room {
    is_allocated: bool,
    is_draining: bool,
    players: i64,
}

struct Fleet {
    rooms: Vec<Room>,
    seats: i64,
    selectors: Vec<Yaml>,
    policy: Yaml,
}

impl Fleet {
    fn new(rooms: Vec<Room>, policy: Yaml) -> Self {
        let seats = spec("fleet")["template"]["spec"]["counters"]["players"]["capacity"].as_i64().unwrap();
        Self { rooms, seats, selectors: spec("allocation")["selectors"].clone().into_vec().unwrap(), policy }
    }

    /// Tells at once whether a room matched.
    fn allocate(&mut self) -> bool {
        let matches = |selector: &Yaml, room: &Room| {
            let draining = selector["matchLabels"]["agones.dev/sdk-krait-draining"].as_str();
            (selector["gameServerState"].as_str() == Some("Allocated")) == room.is_allocated
                && draining.is_none_or(|wanted| wanted == room.is_draining.to_string())
                && self.seats - room.players
                    >= selector["counters"]["players"]["minAvailable"].as_i64().unwrap_or(0)
        };
        let found = self
            .selectors
            .iter()
            .find_map(|selector| self.rooms.iter().position(|room| matches(selector, room)));
        found
            .inspect(|&index| {
                (self.rooms[index].is_allocated, self.rooms[index].players) =
                    (true, self.rooms[index].players + 1)
            })
            .is_some()
    }

    fn scale_up(&mut self) {
        let is_short = |rooms: &[Room]| match self.policy["type"].as_str().unwrap() {
            "Buffer" => {
                let setting = |name: &str| self.policy["buffer"][name].as_i64().unwrap() as usize;
                rooms.iter().filter(|room| !room.is_allocated).count() < setting("bufferSize")
                    && rooms.len() < setting("maxReplicas")
            }
            // It counts the free seats of every room, whether or not an allocation could take them.
            _ => {
                rooms.iter().map(|room| self.seats - room.players).sum::<i64>()
                    < self.policy["counter"]["bufferSize"].as_i64().unwrap()
            }
        };
        while is_short(&self.rooms) {
            self.rooms.push(Room::default());
        }
    }

    /// How many of a burst of players get a room, if each asks again once the autoscaler has had a turn.
    fn seat(mut self, players: usize) -> usize {
        let mut ask = || {
            self.allocate() || {
                self.scale_up();
                self.allocate()
            }
        };
        (0..players).filter(|_| ask()).count()
    }
}

#[test]
fn the_fleet_grows_when_its_free_seats_are_of_no_use_to_an_allocation() {
    let nearly_full = vec![Room { is_allocated: true, players: 91, ..Room::default() }; 23];
    let draining = vec![Room { is_allocated: true, is_draining: true, players: 1 }; 3];
    for rooms in [nearly_full, draining] {
        assert_eq!(
            Fleet::new(rooms.clone(), parse("{type: Counter, counter: {bufferSize: 200}}")).seat(1000),
            0
        );
        assert_eq!(Fleet::new(rooms, spec("autoscaler")["policy"].clone()).seat(1000), 1000);
    }
}

#[test]
fn an_allocation_that_finds_nothing_is_asked_for_again_and_in_the_end_given_up() {
    let kubectl = r#"#!/bin/sh
        echo "$@" >> calls
        [ "$(wc -l < calls)" -gt "$REFUSALS" ] && state=Allocated || state=UnAllocated
        echo "$state {\"address\":\"192.0.2.1\",\"state\":\"$state\"}""#;
    for (refusals, calls, code) in [(3, 4, 0), (99, 12, 1)] {
        let programs = [("kubectl", kubectl), ("sleep", "#!/bin/sh\necho $1 >> waits")];
        let folder = Folder::with(&programs);
        programs.iter().for_each(|(name, _)| {
            fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap()
        });
        let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(format!("{DEPLOY}/allocate.sh"));
        let output = command
            .current_dir(folder.path(""))
            .env("PATH", path)
            .env("REFUSALS", refusals.to_string())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), folder.read("calls").lines().count()),
            (Some(code), calls),
            "{output:?}"
        );
        assert_eq!(String::from_utf8_lossy(&output.stdout).contains("192.0.2.1"), code == 0);
        let waits = Vec::from_iter(folder.read("waits").lines().map(|line| line.parse::<f64>().unwrap()));
        assert!(waits[0] == 0.0 && waits[3] >= 0.4, "{waits:?}");
    }
}
