"""Runs the LALR(1) tables that lark made from hcl.lark.

Importing lark and building the tables takes longer than a whole run of most commands, so
scripts/make_tables.py stores them in tables.json and this loop drives them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from hcl_cst.builders import BUILDERS, NESTING, Builder
from hcl_cst.errors import MAX_DEPTH, TOO_DEEP, Invalid, unexpected
from hcl_cst.tokens import END, Token
from hcl_cst.tree import Node

TABLES = os.path.join(os.path.dirname(__file__), "tables.json")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}", "%{": "}"}


class _Rule(NamedTuple):
    symbol: str
    length: int
    build: Builder | None  # None where the elements are spliced into the parent.
    splices: bool  # Whether some of its children are.
    nests: bool
    passes: bool  # Whether it only hands on its one child.


class _State:
    __slots__ = ("gotos", "moves", "rule", "shortcuts")

    def __init__(self, rule: _Rule | None) -> None:
        self.moves: dict[str, _State] = {}  # By kind of token.
        self.gotos: dict[str, _State] = {}  # By symbol.
        self.rule = rule  # To reduce by when the next token has no move.
        self.shortcuts: dict[tuple[str, str], _State] = {}

    def after(self, symbol: str, kind: str) -> _State:
        """Where a symbol leads once it has climbed the ladder of precedence as far as it will."""
        state = self.gotos[symbol]
        while state.rule and state.rule.passes and kind not in state.moves:
            state = self.gotos[state.rule.symbol]
        self.shortcuts[symbol, kind] = state
        return state


@cache
def _start_states() -> dict[str, _State]:
    with open(TABLES, encoding="utf-8") as file:
        tables = json.load(file)
    rules = [_rule(*rule) for rule in tables["rules"]]
    states = [_State(None if rule is None else rules[rule]) for rule, _, _ in tables["states"]]
    for state, (_, moves, gotos) in zip(states, tables["states"], strict=True):
        state.moves = {kind: states[target] for kind, target in moves.items()}
        state.gotos = {symbol: states[target] for symbol, target in gotos.items()}
    return {symbol: states[number] for symbol, number in tables["starts"].items()}


def _rule(symbol: str, children: list[str], builder: str | None) -> _Rule:
    splices = any(child.startswith("_") for child in children)
    passes = builder is None and len(children) == 1
    build = None if builder is None else BUILDERS[builder]
    return _Rule(symbol, len(children), build, splices, builder in NESTING, passes)


def run(start: str, tokens: Iterable[Token]) -> Any:
    """The node that the rule `start` makes of the tokens. Raises Invalid."""
    state = _start_states()[start]
    states = [state]
    values: list[Any] = []  # Tokens, nodes, and lists of both that wait to be spliced.
    depths: dict[Node, int] = {}
    value: Any
    for token in tokens:
        kind = token[0]
        while kind not in state.moves:
            if state.rule is None:
                raise _stuck(token, state, values)
            symbol, length, build, splices, nests, passes = state.rule
            if length:
                value = values[-length:]
                del values[-length:], states[-length:]
            else:
                value = []
            if passes:
                value = value[0]
            elif splices:
                value = _spliced(value)
            if build:
                value = build(value)
                if nests:
                    _measure(value, depths)
            state = states[-1]
            state = state.shortcuts.get((symbol, kind)) or state.after(symbol, kind)
            values.append(value)
            states.append(state)
        state = state.moves[kind]
        values.append(token)
        states.append(state)
    assert state.rule and state.rule.build  # END has been read, which completes the start rule.
    return state.rule.build(_spliced(values))


def _spliced(values: list[Any]) -> list[Any]:
    # Growing the first list in place keeps long repetitions linear.
    elements: list[Any] = values.pop(0) if values[0].__class__ is list else []
    for value in values:
        if value.__class__ is list:
            elements += value
        else:
            elements.append(value)
    return elements


def _measure(node: Node, depths: dict[Node, int]) -> None:
    depth = depths[node] = 1 + max([depths.get(child, 0) for child in node.children()])
    if depth > MAX_DEPTH:
        raise Invalid(TOO_DEEP, node.start)


def _stuck(token: Token, state: _State, values: list[Any]) -> Invalid:
    if token.kind == END and (opener := _unclosed(values)):
        message = f"this `{opener.text}` is never closed: expected `{_CLOSERS[opener.kind]}`"
        return Invalid(message, opener.start)
    return Invalid(unexpected(token, state.moves), token.start)


def _unclosed(values: list[Any]) -> Token | None:
    opened = []
    for value in values:
        if isinstance(value, Token):
            if value.kind in _CLOSERS:
                opened.append(value)
            elif value.kind in _CLOSERS.values() and opened:
                opened.pop()
    return opened[-1] if opened else None
