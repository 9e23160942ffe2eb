"""Deployed instances that the configuration would destroy, and create again under other keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.access import attribute
from tf_fix.evaluate.expansion import Repeat
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.plan import Plan
from tf_fix.state.files import State, Stored
from tf_fix.state.matching import arguments_of, compare, strings_in
from tf_fix.state.pairing import has_known_keys
from tf_fix.values.contents import contents_of
from tf_fix.values.model import SECRET, Value
from tf_fix.workspace.addresses import Address, Key, Step
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import references_in

# A shorter key turns up in an argument by chance.
_SHORTEST_ID = 8

Objects = Mapping[Address, Stored]
"""What one deployed instance holds, by the address below it. A resource holds itself, at ()."""


class Recreated(NamedTuple):
    """The instances of one block, in one instance of its module."""

    instance: ModuleInstance
    block: Declaration
    old: list[Address]
    new: list[Address]
    pairs: dict[Address, Address]
    """Empty unless every one of `old` has just one match."""
    has_secret_key: bool


class _Planned(NamedTuple):
    """An instance that the plan would create."""

    arguments: Mapping[Address, dict[str, Value]]
    own_strings: set[str]
    """The strings that its block makes from `each` or `count`."""


class _Match(NamedTuple):
    differs: bool
    agrees: bool
    """Whether any argument is known to be equal."""
    is_identified: bool
    """Whether such an argument has a string that is particular to the instance."""


def recreated_instances(plan: Plan, state: State) -> Iterator[Recreated]:
    """`plan` is against `state`, in which the existing moves have been made."""
    deployed: dict[tuple[Address, str], dict[Key, dict[Address, Stored]]] = {}
    for address in state.managed:
        for depth, (name, key) in enumerate(address):
            objects = deployed.setdefault((address[:depth], name), {}).setdefault(key, {})
            objects[address[depth + 1 :]] = state.instances[address]
    for instance in filter(has_known_keys, plan.instances()):
        for block in instance.module.of_kind("resource", "module"):
            by_key = deployed.get((instance.path, block.address))
            if by_key and (found := _of_block(instance, block, by_key, state)):
                yield found


def _of_block(
    instance: ModuleInstance, block: Declaration, deployed: Mapping[Key, Objects], state: State
) -> Recreated | None:
    expansion = instance.expansion(block)
    if not expansion.in_sight:
        return None
    repeats = {repeat.key: repeat for repeat in expansion.repeats}
    # Adding or removing `count` moves a resource's one instance without a `moved` block.
    is_implied = block.kind == "resource" and expansion.kind != "for_each"
    implied = {0, None} if is_implied and not deployed.keys().isdisjoint((0, None)) else set()
    orphans = [key for key in deployed if key not in repeats and key not in implied]
    fresh = (
        [key for key in repeats if key not in deployed and key not in implied] if orphans else []
    )
    planned = {key: _planned(instance, block, repeats[key]) for key in fresh}
    matches = {(old, new): _match(planned[new], deployed[old]) for old in orphans for new in fresh}
    possible = [pair for pair, match in matches.items() if not match.differs]
    # The id that was its key is now one of its arguments, so it is the same thing, changed.
    related = [
        (old, new)
        for old, new in matches
        if isinstance(old, str) and len(old) >= _SHORTEST_ID and old in planned[new].own_strings
    ]
    if not possible and not related:
        return None
    olds, news = (list(dict.fromkeys(keys)) for keys in zip(*possible, *related, strict=True))
    is_certain = len(possible) == len(olds) == len(news) == len({*possible, *related})
    for old, new in possible:
        # A key that is a name may be all that ties a password to its user.
        is_told_apart = matches[old, new].is_identified or len(possible) > 1
        is_certain &= matches[old, new].agrees and (is_told_apart or not isinstance(old, str))

    def address(key: Key) -> Address:
        return (*instance.path, Step(block.address, key))

    keys = (
        found.names["each"] for found in map(repeats.__getitem__, news) if "each" in found.names
    )
    is_secret = any(map(state.reveals_secret, map(address, (*olds, *news))))
    is_secret |= bool(contents_of(attribute(each, "key") for each in keys).marks & SECRET)
    pairs = {address(old): address(new) for old, new in possible} if is_certain else {}
    return Recreated(
        instance, block, [*map(address, olds)], [*map(address, news)], pairs, is_secret
    )


def _planned(instance: ModuleInstance, block: Declaration, repeat: Repeat) -> _Planned:
    scope = instance.scope.bind(repeat.names)
    readers = (r for r in references_in(block) if r.address.startswith(("each.", "count.")))
    attributes = {
        next(a for a in r.ancestors[::-1] if isinstance(a, nodes.Attribute)) for r in readers
    }
    own = {text for found in attributes for text in strings_in(try_evaluate(found.value, scope))}
    resources = instance.managed_resources_of(block, repeat)
    depth = len(instance.path) + 1
    return _Planned({found.address[depth:]: arguments_of(found) for found in resources}, own)


def _match(planned: _Planned, deployed: Objects) -> _Match:
    equal: list[Value] = []
    differs = False
    for address in planned.arguments.keys() & deployed.keys():
        arguments = planned.arguments[address]
        verdicts = compare(arguments, deployed[address])
        differs |= False in verdicts.values()
        equal += (arguments[name] for name, is_equal in verdicts.items() if is_equal)
    texts = (text for value in equal for text in strings_in(value))
    is_identified = not differs and any(
        own in text for text in texts for own in planned.own_strings
    )
    return _Match(differs, bool(equal), is_identified)
