"""A release's swarm plays on today's server, and today's swarm on the release's."""

import itertools
import json
from collections.abc import Iterator

from builds import Build, Today
from processes import SERVE, Failure, attempt, background, tail


def swarm_faults(build: Build, address: str, flags: str) -> Iterator[str]:
    """Plays with every snapshot verified. Only counts are judged, since the machine may be slow."""
    done = attempt(build.command(f"krait-swarm {address} --verify --json {flags}"))
    if not done.stdout:
        raise Failure(f"the swarm of {build.name} gave no report:{tail(done.stderr)}")
    report = json.loads(done.stdout)
    clean = report["connected"] == report["clients"] and report["disconnects"] == report["desyncs"] == 0
    if done.returncode != 0 or not clean or report["verified_snapshots"] <= report["clients"]:
        shown = ["clients", "connected", "verified_snapshots", "desyncs", "failed_join_causes", "disconnect_causes"]
        yield ", ".join(f"{field} {report[field]}" for field in shown)


def check(release: Build, today: Today) -> Iterator[str]:
    for (client, host), steering in itertools.product([(release, today), (today, release)], ["free", "pivot"]):
        # A crowded room, so that snakes die, and some loss, so that baselines are of different ages.
        with background(host.command(f"{SERVE} --http off --bots 40 --world 2500 --steering {steering}")) as server:
            for fault in swarm_faults(client, server.address("udp"), "--clients 20 --seconds 4 --loss 5"):
                yield f"the swarm of {client.name} on the server of {host.name}, {steering} steering: {fault}"
