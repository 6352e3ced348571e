"""What a program that is written against gpuvigil can see of it: flags, exit codes, routes and JSON keys."""

import json
import re
from urllib.error import HTTPError

LOG = "ImportError: _ARRAY_API not found\nRuntimeError: CUDA out of memory\nValueError: never seen\n"
KEYED_BY_DATA = ("health", "folders", "variables", "search_paths")


def keys_in(value, path="", keyed_by_data=False):
    """Every path to a value in a document, with the type that it has there."""
    if isinstance(value, dict):
        return {path} | {
            found
            for key, inner in value.items()
            for found in keys_in(inner, f"{path}.{'*' if keyed_by_data else key}", key in KEYED_BY_DATA)
        }
    if isinstance(value, list):
        return {path, *(found for inner in value for found in keys_in(inner, f"{path}[]"))}
    return {path} if value is None else {path, f"{path} {type(value).__name__}"}


def flags_of(lab, *command):
    text = lab.cli(*command, "--help").stdout
    found = {" ".join(command): sorted(set(re.findall(r"(?:^  |,)(--?[a-z][a-z-]*)", text, re.M)))}
    for name in re.findall(r"^  ([a-z]+) ", text.partition("Subcommands:")[2].partition("\n\n")[0], re.M):
        found |= flags_of(lab, *command, name)
    return found


def commands_of(story):
    lines = [
        *("status", "history", "diff", "diff 1 6", "envs", "envs list", "mute", "service status"),
        *("check --env MENDED", "check --env BROKEN", "check --env BROKEN --depth read"),
        *("check --env REFUTED --depth run", "check --env MUTED --depth run", "check --env /nowhere"),
        *("why cudnn --env MENDED", "fix --env BROKEN", "report --env BROKEN", "explain --env BROKEN"),
        *("diff --compare --env MENDED --env BROKEN", "diff 999", "history --limit 0", "nonsense"),
    ]
    lines = [f"{line} --json" for line in lines]
    lines += ["fix --env BROKEN --apply", "fix --yes", "mute cpu-build --env MENDED", "prompt", "--version"]
    found = {}
    for line in lines:
        words = [getattr(story, word.lower()) if word.isupper() else word for word in line.split()]
        done = story.lab.cli(*words, status=None, typed=LOG)
        document = json.loads(done.stdout) if done.stdout.startswith("{") else {}
        found[line] = sorted({f"exit {done.returncode}", *keys_in(document)})
    return found


def routes_of(story, agent):
    finding = {"path": story.broken, "code": "numpy-abi", "subject": "tensorflow"}
    requests = [
        *[(agent.get, route, {}) for route in ("status", "timeline", "health", "settings", "watching")],
        *[(agent.get, route, {}) for route in ("tensorboards", "incidents/2", "incidents/99", "nothing")],
        (agent.get, "environment", {"path": story.refuted}),
        (agent.get, "scans", {"environment": story.broken}),
        (agent.get, "diff", {"from": 1, "to": 6}),
        (agent.post, "explain", {"body": LOG.encode(), "path": story.broken}),
        *[(agent.post, route, finding) for route in ("mute", "unmute")],
        *[(agent.post, f"environments/{verb}", finding) for verb in ("trust", "ignore", "unignore")],
        (agent.post, "settings", {"key": "notify", "value": "true"}),
        (agent.post, "move", {"port": 0}),
        *[(agent.post, route, {}) for route in ("pause", "resume", "check", "stop")],
    ]
    found = {}
    for method, route, query in requests:
        try:
            status, document = 200, method(route, **query)
        except HTTPError as error:
            status, document = error.code, json.load(error)
        found[f"{method.__name__.upper()} {route}"] = sorted({f"status {status}", *keys_in(document)})
    agent.process.wait(20)
    return found


def surface_of(story, agent):
    """Stops the agent."""
    flags = {f"flags of {command}".strip(): found for command, found in flags_of(story.lab).items()}
    return flags | commands_of(story) | routes_of(story, agent)
