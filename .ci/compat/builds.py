"""The two sides of each comparison: a release, and today's checkout."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from processes import run

COMPAT = Path(__file__).resolve().parent
CHECKOUT = COMPAT.parent.parent


@dataclass
class Build:
    name: str
    source: Path
    bin: Path

    def command(self, line: str) -> list[str]:
        """`line` is one of krait's programs and its arguments, split at spaces."""
        program, *arguments = line.split()
        return [str(self.bin / program), *arguments]

    def run(self, line: str, stdin: str = "") -> str:
        return run(self.command(line), stdin)


class Today(Build):
    """Builds the checkout as `.ci/run` does, so that it costs nothing there."""

    def __init__(self) -> None:
        super().__init__("today", CHECKOUT, CHECKOUT / "target/debug")
        build = ["cargo", "build", "--quiet", "--locked", "--workspace", "--lib", "--bins", "--examples"]
        messages = subprocess.check_output([*build, "--message-format=json-render-diagnostics"], cwd=CHECKOUT)
        self.libraries: dict[str, str] = {
            message["target"]["name"]: file
            for message in map(json.loads, messages.splitlines())
            for file in message.get("filenames", [])
            if file.endswith(".rlib")
        }

    def compile_rust(self, file: Path) -> str:
        """Builds a program against today's libraries. A cargo project of its own would compile them all again."""
        program = str(Path(file.stem).resolve())
        crates = ["krait_server", "krait_proto", "anyhow", "serde_json"]
        externs = [f"--extern={crate}={self.libraries[crate]}" for crate in crates]
        rustc = ["rustc", "--edition=2024", "--cap-lints=allow", "--error-format=short"]
        run([*rustc, f"-Ldependency={self.bin}/deps", *externs, "-o", program, str(file)], timeout_s=600)
        return program


def releases() -> Iterator[Build]:
    for line in (COMPAT / "releases").read_text().splitlines():
        if commit := line.partition("#")[0].strip():
            folder = Path(subprocess.check_output([COMPAT / "build-release", commit], text=True).strip())
            yield Build(commit[:7], folder / "source", folder / "bin")
