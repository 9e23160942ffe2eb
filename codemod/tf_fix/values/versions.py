"""Versions of engines and providers, and constraints on them."""

from __future__ import annotations

import re
from typing import NamedTuple

Version = tuple[int, int, int]

_LAST = 999
"""Stands for the last release of a series, whatever its number is."""
_VERSION = r"v?([0-9]+(?:\.[0-9]+){0,2})(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?"


def _padded(numbers: list[int]) -> Version:
    major, minor, patch = (*numbers, 0, 0)[:3]
    return major, minor, patch


def parse_version(text: str) -> Version:
    """Missing parts are 0, and a prerelease counts as the release that it leads to."""
    found = re.fullmatch(_VERSION, text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a version: write 1.9 or 1.9.8")
    return _padded(list(map(int, found[1].split("."))))


def _after(version: Version) -> Version:
    return version[0], version[1], version[2] + 1


def _before(version: Version) -> Version:
    major, minor, patch = version
    if patch:
        return major, minor, patch - 1
    if minor:
        return major, minor - 1, _LAST
    return (major - 1, _LAST, _LAST) if major else version


class Constraint(NamedTuple):
    """The versions from `start` up to but not including `stop`, less the `excluded`."""

    start: Version = (0, 0, 0)
    stop: Version | None = None
    excluded: frozenset[Version] = frozenset()

    @classmethod
    def parse(cls, text: str) -> Constraint:
        """Read `>= 1.2, != 1.4.0` or `~> 5.0`. An empty text allows every version."""
        combined = cls()
        for term in text.split(",") if text.strip() else ():
            found = re.fullmatch(rf"(!=|>=|<=|~>|[=<>])?\s*{_VERSION}", term.strip())
            if not found:
                raise ValueError(f"{text!r} is not a version constraint: write >= 1.2, < 2.0")
            combined &= _term(found[1], list(map(int, found[2].split("."))))
        return combined

    def __and__(self, other: Constraint) -> Constraint:
        stop = min(filter(None, (self.stop, other.stop)), default=None)
        return Constraint(max(self.start, other.start), stop, self.excluded | other.excluded)

    def allows(self, version: Version) -> bool:
        in_range = self.start <= version and (self.stop is None or version < self.stop)
        return in_range and version not in self.excluded

    def oldest(self) -> Version:
        """(0, 0, 0) if there is no lower bound."""
        version = self.start
        while version in self.excluded:
            version = _after(version)
        return version

    def newest(self, ceiling: Version = (_LAST, _LAST, _LAST)) -> Version:
        """Never above `ceiling`, even if only later ones are allowed. `< 6` gives 5.999.999."""
        version = min(ceiling, _before(self.stop)) if self.stop else ceiling
        while version in self.excluded and any(version):
            version = _before(version)
        return version


def _term(operator: str | None, numbers: list[int]) -> Constraint:
    version = _padded(numbers)
    match operator:
        case "!=":
            return Constraint(excluded=frozenset({version}))
        case ">":
            return Constraint(_after(version))
        case ">=":
            return Constraint(version)
        case "<":
            return Constraint(stop=version)
        case "<=":
            return Constraint(stop=_after(version))
        case "~>":
            *fixed, last = numbers[:-1] or numbers
            return Constraint(version, _padded([*fixed, last + 1]))
    return Constraint(version, _after(version))
