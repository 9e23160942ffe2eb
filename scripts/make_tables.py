"""Have lark build the LALR(1) tables for hcl.lark, and store them in tables.json.

Usage: python scripts/make_tables.py [--check]
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from lark import Lark
from lark.common import ParserConf
from lark.parsers.lalr_analysis import LALR_Analyzer, Shift

PACKAGE = Path(__file__).resolve().parent.parent / "grammar" / "hcl_cst"
STARTS = ["file", "lone_expression", "lone_template"]


def make_tables(grammar: str) -> dict[str, Any]:
    """Each state is [rule to reduce by, {kind of token: state}, {symbol: state}].

    No state has two rules to reduce by, so the lookaheads of a reduction are left out: a wrong
    token is still refused before it is shifted. States are numbered in the order in which they
    are reached, because lark's own numbers differ from run to run.
    """
    lark = Lark(grammar, parser="lalr", lexer="basic", start=STARTS, keep_all_tokens=True)
    kinds = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    symbols = {str(rule.origin.name) for rule in lark.rules}
    # In strict mode a shift/reduce conflict is an error.
    analyzer = LALR_Analyzer(ParserConf(lark.rules, {}, STARTS), strict=True)
    analyzer.compute_lalr()
    table = analyzer.parse_table

    order = [table.start_states[start] for start in STARTS]
    rules: list[Any] = []
    states = []
    for state in order:
        moves, gotos, reductions = {}, {}, set()
        for name, (action, target) in sorted(table.states[state].items()):
            if action is not Shift:
                reductions.add(target)
                continue
            if target not in order:
                order.append(target)
            if name in symbols:
                gotos[name] = order.index(target)
            else:
                moves[kinds.get(name, name)] = order.index(target)
        if len(reductions) > 1:
            raise ValueError(f"one state reduces by several rules: {reductions}")
        rules += reductions - set(rules)
        states.append([rules.index(*reductions) if reductions else None, moves, gotos])
    return {
        "starts": {start: number for number, start in enumerate(STARTS)},
        "rules": [_describe(rule, kinds) for rule in rules],
        "states": states,
    }


def _describe(rule: Any, kinds: dict[str, str]) -> list[Any]:
    """[symbol, children, name of the builder]"""
    symbol = rule.origin.name
    children = [kinds.get(child.name, child.name) for child in rule.expansion]
    gives_way = symbol.startswith("_") or (rule.options.expand1 and len(children) == 1)
    return [symbol, children, rule.alias or (None if gives_way else symbol)]


def render(tables: dict[str, Any]) -> str:
    """JSON with one rule or state to a line."""
    rules, states = (",\n".join(map(json.dumps, tables[key])) for key in ("rules", "states"))
    return (
        '{"comment": "Generated from hcl.lark by scripts/make_tables.py. Do not edit.",\n'
        f'"starts": {json.dumps(tables["starts"])},\n'
        f'"rules": [\n{rules}\n],\n"states": [\n{states}\n]}}\n'
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say whether they are current")
    check = parser.parse_args().check
    text = render(make_tables((PACKAGE / "hcl.lark").read_text(encoding="utf-8")))
    path = PACKAGE / "tables.json"
    if not check:
        path.write_text(text, encoding="utf-8", newline="\n")
    elif path.read_text(encoding="utf-8") != text:
        print(f"{path} does not match hcl.lark: run scripts/make_tables.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
