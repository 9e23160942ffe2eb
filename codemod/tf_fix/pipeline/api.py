"""What the command does, for Python programs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tf_fix.findings import Result
from tf_fix.pipeline import open_analyzer
from tf_fix.pipeline.baseline import run_past_baseline
from tf_fix.pipeline.describing import problem_of
from tf_fix.pipeline.options import Options
from tf_fix.pipeline.writing import unapplied
from tf_fix.workspace.engine import Engine
from tf_fix.workspace.settings import StateOption
from tf_fix.workspace.sources import SourceError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def check(
    paths: Paths = ".",
    *,
    engine: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Paths = (),
    library: bool = False,
) -> Result:
    """Find what will fail, without working out fixes.

    The arguments mean what the command's options do. One that makes no sense raises ValueError.
    A file that cannot be read raises nothing, and is among the result's `problems`.
    """
    options = _options(paths, engine, variables, var_files, library=library)
    return _run(options._replace(mode="find"))


def fix(
    paths: Paths = ".",
    *,
    write: bool = False,
    state: Paths = (),
    no_state: bool = False,
    no_other_deployments: bool = False,
    unsafe_fixes: bool = False,
    split: bool = False,
    strict: bool = False,
    engine: str | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Paths = (),
    library: bool = False,
) -> Result:
    """As `check`, with fixes. The result's `changes` are what `write=True` writes.

    A fix that changes addresses is among them only with `state` or `no_state`.
    """
    states = tuple(StateOption.parse(text, Path.cwd()) for text in _texts(state))
    if states and no_state:
        raise ValueError("state and no_state cannot both be given")
    switches = {"library": library, "split": split, "strict": strict, "unsafe_fixes": unsafe_fixes}
    options = _options(paths, engine, variables, var_files, **switches)
    options = options._replace(mode="write" if write else "safe", states=states, no_state=no_state)
    result = _run(options._replace(no_other_deployments=no_other_deployments))
    return result if write else unapplied(result)


def _texts(paths: Paths) -> list[str]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in listed]


def _options(
    paths: Paths,
    engine: str | None,
    variables: Mapping[str, str] | None,
    var_files: Paths,
    **switches: bool,
) -> Options:
    named = _texts(paths)
    # An empty list, as a search that found nothing gives, must not mean the working directory.
    if not named or "" in named:
        raise ValueError("paths is empty, or holds an empty path")
    for name, value in (variables or {}).items():
        if not isinstance(value, str):
            raise ValueError(f"the value of {name} must be a string, as it is after --var")
    settings: dict[str, object] = {name: True for name, is_on in switches.items() if is_on}
    if engine is not None:
        settings["engine"] = Engine.parse(engine)
    files = (Path(text).absolute() for text in _texts(var_files))
    given: tuple[Path | tuple[str, str], ...] = (*files, *(variables or {}).items())
    return Options(tuple(map(Path, named)), settings=settings, variables=given)


def _run(options: Options) -> Result:
    try:
        analyzer = open_analyzer(options)
    except SourceError as error:
        return Result(Path.cwd(), problems=(problem_of(error),))
    return run_past_baseline(options, analyzer)
