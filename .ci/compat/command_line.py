"""No command, flag, variable, choice or default has gone from `--help` or from `krait config`."""

import re
import tomllib
from collections.abc import Iterator

from builds import Build, Today
from facts import PRESENT, Facts, lost, values
from processes import attempt

PROGRAMS = ["krait", "krait-swarm", "krait-duel", "krait-play"]


def entries(help_text: str, headings: str) -> list[str]:
    """The entries under the headings that match, each with the lines that explain it."""
    sections = re.findall(rf"^(?:{headings}):\n((?:(?: .*)?\n)*)", help_text, re.MULTILINE)
    return [entry.strip() for entry in re.split(r"^(?= {2,6}\S)", "".join(sections), flags=re.MULTILINE)[1:]]


def entry_facts(name: str, entry: str) -> Facts:
    synopsis = re.split(r"  |\n", entry)[0]
    facts = {name: "followed by a value" if re.search(r"--\S+ <", synopsis) else "written alone"}
    # A default of several words is an explanation, whose wording may change.
    facts |= {f"the default of {name}": value for value in re.findall(r"\[default: (\S+)\]", entry)}
    facts |= {f"the variable of {name}": value for value in re.findall(r"\[env: (\w+)", entry)}
    choices = re.findall(r"^ +- ([\w-]+)", entry, re.MULTILINE)
    for listed in re.findall(r"\[possible values: (.*?)\]", entry) + re.findall(r"<(\w+(?:\|\w+)+)>", synopsis):
        choices += re.split(r", |\|", listed)
    return facts | {f"{name} {choice}": PRESENT for choice in choices if choice.islower()}


def command_facts(build: Build, command: str) -> Facts:
    help_text = build.run(f"{command} --help")
    facts = {f"the exit code of {command} for bad usage": str(attempt(build.command(f"{command} --?")).returncode)}
    for position, entry in enumerate(entries(help_text, "Arguments"), 1):
        facts |= entry_facts(f"{command} argument {position}", entry)
    for entry in entries(help_text, r"[A-Z][\w ]*"):
        if flags := re.match(r"(?:(-\w), )?(--[\w-]+)", entry):
            facts |= entry_facts(f"{command} {flags[2]}", entry)
            facts |= {f"{command} {flags[1]}": flags[2]} if flags[1] else {}
    for entry in entries(help_text, "Commands"):
        if (subcommand := entry.split()[0]) != "help":
            facts |= command_facts(build, f"{command} {subcommand}")
    return facts


def config_facts(build: Build) -> Facts:
    template = build.run("krait config")
    without_default = re.findall(r"^# (\w+) = ", template, re.MULTILINE)
    facts = {f"krait config: {key}": PRESENT for key in without_default}
    return facts | values("krait config: ", tomllib.loads(template))


def check(release: Build, today: Today) -> Iterator[str]:
    for program in PROGRAMS:
        yield from lost(command_facts(release, program), command_facts(today, program))
    yield from lost(config_facts(release), config_facts(today))
