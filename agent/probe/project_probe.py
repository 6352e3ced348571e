"""Reads the import statements of a project's scripts and notebooks. None of them is run."""

import ast
import json
import os
import re
import sys
import time
import warnings

# An embedded Python does not look beside the script.
sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from module_search import locate  # noqa: E402
from probe_output import leave, read_job, report  # noqa: E402

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Tuple  # noqa: F401

# Words in a condition that asks about the platform, or whether something is installed.
GUARD = re.compile(
    r"platform|'os'|system|version|TYPE_CHECKING|MYPY|availab|find_spec|has_|have_|PY[23]|False", re.I
)
CATCHES = re.compile(r"Import|NotFound|Exception|OSError|RuntimeError|AttributeError")
PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")


def is_guard(node):
    # type: (Any) -> bool
    if getattr(node, "handlers", None):
        return any(each.type is None or CATCHES.search(ast.dump(each.type)) for each in node.handlers)
    if isinstance(node, ast.If):
        return GUARD.search(ast.dump(node.test)) is not None
    return any("suppress" in ast.dump(each) for each in getattr(node, "items", []))


def required_imports(node):
    # type: (Any) -> Iterator[Tuple[str, str, int]]
    """The module, the name taken from it, and the line."""
    if isinstance(node, ast.Import):
        for each in node.names:
            yield each.name, "", node.lineno
    elif isinstance(node, ast.ImportFrom):
        for each in [] if node.level else node.names:
            yield str(node.module), each.name.strip("*"), node.lineno
    elif not is_guard(node):
        for field in ("body", "orelse", "finalbody", "cases"):
            for child in getattr(node, field, []):
                for found in required_imports(child):
                    yield found


def imports_in(source):
    # type: (bytes) -> List[Tuple[str, str, int]]
    try:
        return list(required_imports(ast.parse(source)))
    except (SyntaxError, ValueError, TypeError, MemoryError, RuntimeError):
        pass
    # A file that is half edited keeps the imports that stand at its left margin.
    found = []
    for match in re.finditer(
        b"(?m)^(import|from) [^(\\n]*(\\([^()]{0,4000}\\))?", source.lstrip(b"\xef\xbb\xbf")
    ):
        try:
            tree = ast.parse(match.group().decode("ascii", "ignore").strip())
        except (SyntaxError, ValueError, TypeError):
            continue
        line = source.count(b"\n", 0, match.start()) + 1
        found += [(module, name, line) for module, name, _ in required_imports(tree)]
        if len(found) > 500:
            break
    return found


def notebook_imports(content):
    # type: (bytes) -> Iterator[Tuple[str, str, int]]
    """In the place of the line stands the number of the cell."""
    notebook = json.loads(content.decode("utf-8-sig"))
    if notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower() != "python":
        return
    for number, cell in enumerate(notebook["cells"], 1):
        source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
        if source.lstrip().startswith("%%") and not source.lstrip().startswith(PYTHON_CELL_MAGICS):
            continue
        source = re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", source)
        for module, name, _ in imports_in(source.encode("utf-8", "replace")):
            yield module, name, number


def main():
    # type: () -> None
    job = read_job()
    warnings.simplefilter("ignore")
    deadline = time.time() + job["seconds"]
    # This runs without site-packages, so what is found is of the standard library.
    sys.path[:] = [each for each in sys.path if not os.path.exists(os.path.join(each, "job.json"))]
    standard = {}  # type: Dict[str, bool]
    for name in getattr(sys, "stdlib_module_names", ()):
        standard[name] = True
    for path in job["files"]:
        if time.time() > deadline:
            break
        try:
            with open(path, "rb") as file:
                content = file.read()
            found = list(
                notebook_imports(content) if path.lower().endswith(".ipynb") else imports_in(content)
            )
        except Exception:  # A notebook that is not one can go wrong in many ways.
            report(event="file", unreadable=True)
            continue
        imports = {}  # type: Dict[Tuple[str, str], int]
        for module, name, line in found:
            top = module.partition(".")[0]
            if top not in standard:
                standard[top] = bool(locate(top))
            if not standard[top]:
                imports.setdefault((module, name), line)
        listed = [{"module": key[0], "name": key[1], "line": line} for key, line in sorted(imports.items())]
        report(event="file", imports=listed)
    leave()


if __name__ == "__main__":
    main()
