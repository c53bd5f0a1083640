"""C programs that were written, or compiled, against a release's header work with today's library."""

import re
from collections.abc import Iterator
from pathlib import Path

from builds import Build, Today
from facts import Facts, lost
from processes import SERVE, background, run
from stored import make_keys

INCLUDE = "proto/c/include"


def header_facts(build: Build) -> Facts:
    """Each constant's value, each field's place and each function's type, as the compiler sees them."""
    header = re.sub(r"//.*", "", (build.source / INCLUDE / "krait.h").read_text())
    constants = re.findall(r"\b(KRAIT_\w+) (?:= )?-?\d", header)
    lines = [f'printf("{name}=%lld\\n", (long long){name});' for name in constants]
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.DOTALL):
        for kind, field in re.findall(r"(\w[\w *]*?) ?\b(\w+)(?:\[\w+\])?;", body):
            place = f"sizeof((({struct} *)0)->{field}), offsetof({struct}, {field})"
            lines.append(f'printf("{struct}.{field}={kind} of %zu bytes at %zu\\n", {place});')
    includes = "#include <stddef.h>\n#include <stdio.h>\n#include <krait.h>\n"
    Path("facts.c").write_text(includes + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
    run(["gcc", "-std=c99", f"-I{build.source / INCLUDE}", "-aux-info", "prototypes", "facts.c", "-o", "facts"])

    facts = dict(line.split("=") for line in run(["./facts"]).splitlines())
    prototypes = re.findall(r"extern (.*\b(krait_\w+) \(.*);", Path("prototypes").read_text())
    return facts | {function: prototype for prototype, function in prototypes}


def check_header(release: Build, today: Today) -> Iterator[str]:
    promised = header_facts(release)
    yield from lost(promised, header_facts(today))
    exported = run(["nm", "--dynamic", "--defined-only", str(today.bin / "libkrait_c.so")]).split()
    yield from (
        f"libkrait_c.so lacks {name}" for name in promised if name.startswith("krait_") and name not in exported
    )


def check_client(release: Build, today: Today) -> Iterator[str]:
    public_key, flags = make_keys(release)
    gcc = ["gcc", "-std=c99", f"-I{release.source / INCLUDE}", str(release.source / "proto/c/examples/client.c")]
    libraries = {
        "static": [str(today.bin / "libkrait_c.a"), "-lpthread", "-ldl"],
        "shared": [f"-L{today.bin}", f"-Wl,-rpath,{today.bin}", "-lkrait_c"],
    }
    with background(today.command(f"{SERVE} --http off --bots 5 --world 8000 {flags}")) as server:
        for player, (linking, library) in enumerate(libraries.items()):
            run([*gcc, *library, "-lm", "-o", linking])
            holder = f"--boot-id {server.boot_id()} --player-id {player} --name Ada"
            token = release.run(f"krait token --signing-key tokens.key {holder}").strip()
            said = run([f"./{linking}", server.address("udp"), public_key, token])
            for line in (r"^moved 2\d\d px", r"^Ada runs", r"^[1-9]\d* verified snapshots, 0 desyncs"):
                if not re.search(line, said, re.MULTILINE):
                    yield f"with the {linking} library, the release's client never printed `{line}`:\n{said}"
