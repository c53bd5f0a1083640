"""Rust programs that were written against a release work with today's libraries."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from builds import CHECKOUT, COMPAT, Build, Today
from processes import SERVE, Failure, attempt, background, run


def play_emotes(program: str, _: Today) -> None:
    with background([program, "serve", "127.0.0.1:0"]) as server:
        heard = run([program, "say", server.address("udp"), "Ada", "wave"])
    if "Ada: wave" not in heard:
        raise Failure(f"it heard {heard!r}, and not its own emote")


def play_bot(program: str, today: Today) -> None:
    # It prints only its joins, kills and deaths, so the room is too crowded to last in.
    with (
        background(today.command(f"{SERVE} --http off --bots 80 --hunters 10 --world 1000")) as server,
        background([program, server.address("udp")]) as bot,
    ):
        bot.printed("^joined")
        bot.printed("^(died|killed)")


# `examples/load` is left out, because it uses hidden items.
EXAMPLES = {"examples/emotes.rs": play_emotes, "proto/examples/bot.rs": play_bot}


def check_examples(release: Build, today: Today) -> Iterator[str]:
    for example, play in EXAMPLES.items():
        try:
            play(today.compile_rust(release.source / example), today)
        except Failure as failure:
            yield f"{example}: {failure}"
    # This one is only built: it would take the default port, and never ends.
    guide = (release.source / "docs/embedding.md").read_text()
    Path("embedding.rs").write_text(re.findall(r"^```rust.*?\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)[0])
    today.compile_rust(Path("embedding.rs"))


def check_semver(release: Build, _: Today) -> Iterator[str]:
    api = Path.cwd()
    with contextlib.chdir(CHECKOUT):
        run([str(COMPAT / "describe-api"), str(api)], timeout_s=1200)
    for crate in ("krait_server", "krait_proto"):
        sides = [
            f"--baseline-rustdoc={release.source.parent}/api/{crate}.json",
            f"--current-rustdoc={api}/{crate}.json",
        ]
        # Without a release type, a new major version would excuse every break.
        done = attempt(["cargo", "semver-checks", "--release-type=minor", "--color=never", *sides], timeout_s=1200)
        if done.returncode != 0:
            yield f"{crate}:\n{done.stdout.strip() or done.stderr.strip()}"
