"""How long an editor waits for tf-fix, beside `import lark` and tflint.

    python benchmarks/editor.py FOLDER [--failing FILE...]

FOLDER is a module with a main.tf and a file that repeats nothing, such as terraform-aws-eks.
With --failing, the files named are timed instead, each of which leads to a finding.
Every round times each command once, so that a busy machine slows them all alike.
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import TF_FIX, compile_packages, cost_of, print_ratios


def process(folder: Path, *command: str, stdin: Path | None = None) -> Callable[[], list[float]]:
    # tflint exits with 2 when it has found something.
    statuses = (0, 2) if command[0] == "tflint" else (0,)
    return lambda: [cost_of(command, folder, statuses, stdin).seconds]


def save(file: Path) -> Callable[[], list[float]]:
    return process(file.parent, TF_FIX, "--stdin-filename", file.name, "-", stdin=file)


class Session:
    """A client small enough to add nothing to the times."""

    def __init__(self, file: Path) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._server = subprocess.Popen([TF_FIX, "--lsp"], cwd=file.parent, **pipes)
        self._uri, self._text, self._version = file.as_uri(), file.read_text("utf-8"), 1
        self._send("initialize", {"capabilities": {}, "rootUri": file.parent.as_uri()}, id=0)
        self._receive()
        self._send("initialized", {})
        document = {"uri": self._uri, "languageId": "terraform", "version": 1, "text": self._text}
        self._send("textDocument/didOpen", {"textDocument": document})
        self._wait()

    def edit(self) -> list[float]:
        """Until the file's diagnostics come, and until every root has been analysed."""
        self._version += 1
        text = f"locals {{\n  typed = {self._version}\n}}\n\n{self._text}"
        document = {"uri": self._uri, "version": self._version}
        start = time.perf_counter()
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self._send("textDocument/didChange", change)
        return [moment - start for moment in self._wait()]

    def fix_all(self) -> list[float]:
        start = time.perf_counter()
        self._ask("source.fixAll")
        while "id" not in self._receive():
            pass
        return [time.perf_counter() - start]

    def _wait(self) -> list[float]:
        # A code action is answered once the analysis has caught up.
        self._ask("refactor")
        published = []
        while "id" not in (message := self._receive()):
            params = message["params"]
            if (params.get("uri"), params.get("version")) == (self._uri, self._version):
                published.append(time.perf_counter())
        return [published[0], time.perf_counter()]

    def _ask(self, kind: str) -> None:
        origin = {"line": 0, "character": 0}
        request = {
            "textDocument": {"uri": self._uri},
            "range": {"start": origin, "end": origin},
            "context": {"diagnostics": [], "only": [kind]},
        }
        self._send("textDocument/codeAction", request, id=self._version)

    def close(self) -> None:
        self._send("shutdown", None, id=-1)
        self._send("exit", None)
        self._server.communicate()

    def _send(self, method: str, params: Any, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        lines = iter(lambda: self._server.stdout.readline().strip(), b"")
        headers = dict(line.split(b": ", 1) for line in lines)
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plain", default="variables.tf", help="the file that repeats nothing")
    parser.add_argument("--failing", nargs="+", default=[], metavar="FILE")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    for name in arguments.failing or ("main.tf", arguments.plain):
        if not (folder / name).is_file():
            parser.error(f"there is no {name} in {folder}")
    compile_packages()
    sessions = {name: Session(folder / name) for name in arguments.failing or ["main.tf"]}
    work = {("import lark",): process(folder, sys.executable, "-c", "import lark")}
    targets: list[tuple[str, str, float | None]] = []
    for name in arguments.failing:
        work[f"save {name}",] = save(folder / name)
        work[f"source.fixAll in {name}",] = sessions[name].fix_all
        targets += [(f"{verb} {name}", "import lark", 8) for verb in ("save", "source.fixAll in")]
    if not arguments.failing:
        work["save main.tf",] = save(folder / "main.tf")
        work[f"save {arguments.plain}",] = save(folder / arguments.plain)
        work["edit, to its diagnostics", "edit, to the last root"] = sessions["main.tf"].edit
        if shutil.which("tflint"):
            work["tflint",] = process(folder, "tflint")
        targets = [
            ("save main.tf", "import lark", 4),
            ("save main.tf", "tflint", 1),
            (f"save {arguments.plain}", "import lark", 1),
            ("edit, to its diagnostics", "import lark", 1),
            ("edit, to the last root", "import lark", None),
        ]
    times: dict[str, list[float]] = {}
    for _ in range(arguments.rounds):
        for names, timed in work.items():
            for name, seconds in zip(names, timed(), strict=True):
                times.setdefault(name, []).append(seconds)
    for session in sessions.values():
        session.close()
    print_ratios({name: statistics.median(found) for name, found in times.items()}, targets)


if __name__ == "__main__":
    main()
