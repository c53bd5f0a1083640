"""Files that a release's programs make open whole in today's."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path

from builds import COMPAT, Build, Today
from facts import lost, values
from processes import SERVE, background, run
from wire import swarm_faults

# A value that is lost on the way in can hide behind a default, so one file has none.
OTHER_WORDS = {"false": "true", '"free"': '"pivot"', '"text"': '"json"', '"info"': '"warn"'}

# The samples of each format that `cargo test` reads.
FROZEN = [
    "proto/src/transport/tests/golden.hex",
    "proto/tests/version_*/*.hex",
    "tests/room/golden/*",
    "tests/serve/golden-*.toml",
    "tests/recording/version-*",
    "tools/duel/tests/cli/version-*.jsonl",
]


def check_frozen(release: Build, today: Today) -> Iterator[str]:
    """A test of a frozen file proves nothing once the file is written again. A file may move."""
    tracked = [today.source / name for name in run(["git", "-C", str(today.source), "ls-files"]).splitlines()]
    kept = {file.read_bytes() for file in tracked if file.is_file()}
    for pattern in FROZEN:
        files = sorted(release.source.glob(pattern))
        if not files:
            yield f"the release has no {pattern}"
        for file in files:
            if file.read_bytes() not in kept:
                yield f"{file.relative_to(release.source)} has changed or gone"


def without_defaults(template: str) -> str:
    """Turns on the settings that are commented out, and changes each value."""

    def change(setting: re.Match[str]) -> str:
        value = re.sub(r"\d+(?=\"?\]?$)", lambda number: str(int(number[0]) + 1), setting[2])
        return f"{setting[1]} = {OTHER_WORDS.get(value, value)}"

    return re.sub(r"^(?:# )?(\w+) = (.+)$", change, template, flags=re.MULTILINE)


def check_settings(release: Build, today: Today) -> Iterator[str]:
    template = release.run("krait config")
    read_today = today.compile_rust(COMPAT / "read_settings.rs")
    for file, text in {"empty.toml": "", "config.toml": template, "changed.toml": without_defaults(template)}.items():
        Path(file).write_text(text)
        name = f"as read from {file}, settings"
        then, now = release.run(f"read_settings {file}"), run([read_today, file])
        yield from lost(values(name, json.loads(then)), values(name, json.loads(now)))
    today.run("krait serve --config config.toml --bind 127.0.0.1:0 --http off --seconds 0.2")


def make_keys(build: Build) -> tuple[str, str]:
    """Gives the server's public key, and the flags that serve with it and ask for tokens."""
    build.run("krait keygen --tokens tokens.key")
    return build.run("krait keygen server.key").strip(), "--key server.key --token-key tokens.key.pub"


def check_keys(release: Build, today: Today) -> Iterator[str]:
    public_key, flags = make_keys(release)
    with background(today.command(f"{SERVE} --http off --bots 0 {flags}")) as server:
        keys = f"--server-key {public_key} --token-signing-key tokens.key --boot-id {server.boot_id()}"
        # The release's swarm signs the release's tokens, and today's reads the release's signing key.
        for client in (release, today):
            for fault in swarm_faults(client, server.address("udp"), f"--clients 3 --seconds 2 {keys}"):
                yield f"the swarm of {client.name}, with the release's keys on today's server: {fault}"


def check_recording(release: Build, today: Today) -> Iterator[str]:
    room = "--http off --bots 100 --world 1500 --record game.krait"
    with background(release.command(f"{SERVE} {room}")) as server:
        release.run(f"krait-swarm {server.address('udp')} --clients 10 --seconds 4")
        server.stop()
    then, now = (json.loads(build.run("krait replay game.krait --json")) for build in (release, today))
    if not then["deaths"]:
        yield "the release's recording has no death to compare"
    # One wrong field is wrong in every death.
    yield from itertools.islice(lost(values("replay --json: ", then), values("replay --json: ", now)), 10)


def check_duel_log(release: Build, today: Today) -> Iterator[str]:
    release.run("krait-duel match --snake best --snake classic --rules royale --size 7 --nodes 200 --seed 1 --log .")
    # Wording may change and grow, so only numbers, moves and the board's symbols must be there, in order.
    content = re.compile(r"\d+|\b(?:up|down|left|right|[A-H])\b|[*·░←↑→↓]")
    then, now = (build.run("krait-duel replay match-1-1.jsonl") for build in (release, today))
    rest = iter(content.findall(now))
    if not content.search(then):
        yield "the release's replay shows nothing to compare"
    if missing := next((token for token in content.findall(then) if token not in rest), None):
        lines = itertools.zip_longest(then.splitlines(), now.splitlines())
        old, new = next((old, new) for old, new in lines if old != new)
        yield f"today's replay of the release's log lacks `{missing}`. They first differ at `{old}`, now `{new}`"
