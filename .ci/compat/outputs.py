"""No JSON field, route or metric has gone from what the programs print, write and serve."""

import json
import re
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

from builds import Build, Today
from facts import PRESENT, Facts, fields, lost
from processes import SERVE, TIMEOUT_S, attempt, background
from stored import make_keys

ADMIN_SECRET = "only-for-this-check"

SNAKE = {"id": "a", "name": "a", "health": 50, "body": [{"x": 0, "y": 0}, {"x": 1, "y": 0}, {"x": 2, "y": 0}]}
MOVE_REQUEST = {
    "game": {"id": "g", "timeout": 500, "ruleset": {"name": "standard"}},
    "turn": 3,
    "board": {"width": 7, "height": 7, "food": [], "hazards": [], "snakes": [SNAKE]},
    "you": SNAKE,
}
STEP_INPUT = {
    "ruleset": "standard",
    "width": 7,
    "height": 7,
    "before": {"snakes": [{"id": "a", "health": 50, "body": [[1, 1], [1, 0], [0, 0]]}], "food": [[5, 5]]},
    "moves": {"a": "up"},
}


def metric_facts(text: str) -> Facts:
    facts = {f"the metric {name}": kind for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE)}
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        facts |= {f"the label {label} of {name}": PRESENT for label in re.findall(r'(\w+)="', labels)}
    return facts


def route_facts(address: str, route: str, body: object = None) -> Facts:
    """What a route such as `GET /metrics` answers. One that the build lacks gives nothing."""
    method, path = route.split()
    connection = HTTPConnection(address, timeout=TIMEOUT_S)
    connection.request(method, path, json.dumps(body) if body else None, {"Authorization": f"Bearer {ADMIN_SECRET}"})
    response = connection.getresponse()
    kind, text = response.getheader("Content-Type", "").partition(";")[0], response.read().decode()
    connection.close()
    if response.status == 404:
        return {}
    facts = {f"the route {route}": f"{response.status} {kind}".strip()}
    if kind == "application/json":
        facts |= fields(f"{route}: ", json.loads(text))
    return facts | (metric_facts(text) if path == "/metrics" else {})


def server_facts(build: Build, swarm: Build) -> Facts:
    """Serves a crowd of players, until one has killed another."""
    folder = Path(build.name)
    folder.mkdir()
    events, report = folder / "events.jsonl", folder / "report.json"
    room = "--http 127.0.0.1:0 --bots 0 --world 1000 --token-key tokens.key.pub --admin-secret-file admin.secret"
    with background(build.command(f"{SERVE} {room} --events {events} --report {report}")) as server:
        facts = {"the listening line": re.sub(r":\d+", ":PORT", server.printed(r"^listening \S+ \S+(?=\s)")[0])}
        tokens = f"--token-signing-key tokens.key --boot-id {server.boot_id()}"
        crowd = f"krait-swarm {server.address('udp')} --clients 20 --seconds 90 --pattern crowd {tokens}"
        with background(swarm.command(crowd)) as players:
            players.printed("measuring")
            server.wait_for("a kill in its event stream", lambda: '"kill"' in events.read_text())
            for route in (
                *("GET /", "GET /healthz", "GET /stats.json", "GET /admin/players"),
                *("POST /admin/kick/1", "POST /admin/ban/2", "GET /metrics", "POST /admin/drain"),
            ):
                facts |= route_facts(server.address("http"), route)
            facts["the exit code after SIGTERM"] = str(server.stop())

    facts |= fields("--report: ", json.loads(report.read_text()))
    lines = [json.loads(line) for line in events.read_text().splitlines()]
    for kind in ("start", "join", "kill", "death", "leave", "stop"):
        facts |= fields(f"--events: {kind}", [line for line in lines if line["event"] == kind])
    return facts


def check_server(release: Build, today: Today) -> Iterator[str]:
    make_keys(release)
    Path("admin.secret").write_text(ADMIN_SECRET)
    yield from lost(server_facts(release, release), server_facts(today, release))


def duel_server_facts(build: Build) -> Facts:
    with background(build.command("krait-duel serve --bind 127.0.0.1:0 --move-ms 5")) as server:
        address = server.address("http")
        facts = route_facts(address, "GET /")
        for route in ("POST /start", "POST /move", "POST /end"):
            facts |= route_facts(address, route, MOVE_REQUEST)
        facts |= route_facts(address, "POST /start?api=2018", {"game_id": 1, "width": 7, "height": 7})
        return facts | route_facts(address, "POST /move?malformed", {"turn": "none"})


def check_duel_server(release: Build, today: Today) -> Iterator[str]:
    yield from lost(duel_server_facts(release), duel_server_facts(today))


def command_facts(build: Build) -> Facts:
    """The fields of `krait replay --json` are compared with the recording, and here are the rest."""
    simulate = build.run("krait simulate --snakes 20 --hunters 1 --warm-up 0 --ticks 10 --threads 1 --json")
    facts = fields("simulate --json: ", json.loads(simulate))
    facts |= fields("krait-duel step: ", json.loads(build.run("krait-duel step", json.dumps(STEP_INPUT) + "\n")))

    with background(build.command("krait-duel serve --bind 127.0.0.1:0 --profile classic")) as bot:
        snakes = f"--snake best --snake http://{bot.address('http')}"
        match = json.loads(build.run(f"krait-duel match {snakes} --size 5 --nodes 200 --seed 1 --json"))
    for snake in match["snakes"]:
        snake.get("deaths", {}).clear()  # Its keys depend on how the game went.
    facts |= fields("krait-duel match --json: ", match)

    with background(build.command(f"{SERVE} --http off --bots 5")) as server:
        swarm = f"krait-swarm {server.address('udp')} --clients 2 --seconds 1 --json"
        facts |= fields("krait-swarm --json: ", json.loads(build.run(swarm)))
        # On a busy machine no load holds, which changes the exit code and gives `limit` a value.
        capacity = json.loads(attempt(build.command(f"{swarm} --step 2")).stdout)
    return facts | fields(
        "krait-swarm --step --json: ", {key: None if key == "limit" else capacity[key] for key in capacity}
    )


def check_commands(release: Build, today: Today) -> Iterator[str]:
    yield from lost(command_facts(release), command_facts(today))
