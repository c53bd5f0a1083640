"""What a build shows its users, as names with values. Today must keep each of a release's, and may add more."""

import json
from collections.abc import Iterator

Facts = dict[str, str]
# The value of a fact that promises only that its name exists.
PRESENT = "present"


def lost(release: Facts, today: Facts) -> Iterator[str]:
    if not release:
        yield "the release showed nothing to compare"
    for name, value in release.items():
        if name not in today:
            yield f"{name} is gone"
        elif value not in (PRESENT, today[name]):
            yield f"{name} was {value}, and is now {today[name]}"


def values(name: str, data: object) -> Facts:
    """Every value in a JSON document, by its path."""
    if isinstance(data, dict):
        parts = [values(f"{name}.{key}", value) for key, value in data.items()]
    elif isinstance(data, list):
        parts = [{f"{name}.length": str(len(data))}]
        parts += [values(f"{name}[{index}]", value) for index, value in enumerate(data)]
    else:
        return {name: json.dumps(data)}
    return {path: value for part in parts for path, value in part.items()}


def fields(name: str, data: object) -> Facts:
    """Every field in a JSON document, with its type. The items of an array count as one, and null has any type."""
    types = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", type(None): PRESENT}
    facts: Facts = {}

    def visit(path: str, value: object) -> None:
        if value is not None or path not in facts:
            facts[path] = types.get(type(value), "a number")
        if isinstance(value, dict):
            for key, field in value.items():
                visit(f"{path}.{key}", field)
        elif isinstance(value, list):
            for item in value:
                visit(f"{path}[]", item)

    visit(name, data)
    return facts
