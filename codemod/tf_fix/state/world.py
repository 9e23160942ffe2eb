"""Reading resources from state, as a plan does for those that exist."""

from __future__ import annotations

from collections.abc import Sequence

from tf_fix.evaluate.planned import EmptyState, Section, facts_of
from tf_fix.evaluate.resources import Resource
from tf_fix.state.files import State, Stored
from tf_fix.state.renaming import Renaming, former_address
from tf_fix.values.choices import attempt
from tf_fix.values.contents import contents_of
from tf_fix.values.conversion import convert
from tf_fix.values.model import NULL, SECRET, Invalid, Value
from tf_fix.values.python import from_python


class Deployed(EmptyState):
    def __init__(self, state: State, renamings: Sequence[Renaming] = ()) -> None:
        self.state = state
        self.renamings = renamings

    def _stored(self, resource: Resource) -> Stored | None:
        address = former_address(
            self.renamings, resource.instance, resource.declaration, resource.repeat
        )
        if address is None:
            return None
        found = self.state.instances.get(address)
        if found is None and address[-1].key in (0, None):
            # Adding or removing `count` moves the one instance without a `moved` block.
            other = address[-1]._replace(key=0 if address[-1].key is None else None)
            found = self.state.instances.get((*address[:-1], other))
        return found

    def attribute(self, resource: Resource, name: str) -> Value | None:
        stored = self._stored(resource)
        if stored is None:
            return super().attribute(resource, name)
        if name not in stored.attributes:
            return NULL if name in set(resource) else None
        value = from_python(stored.attributes[name])
        schema = resource.schema.attributes.get(name) if resource.schema else None
        if resource.schema and (type_ := (resource.schema.type.attributes or {}).get(name)):
            converted = attempt(lambda: convert(value, type_))
            value = value if isinstance(converted, Invalid) else converted
        is_secret = name in stored.sensitive or (schema is not None and schema.sensitive)
        # State forgets that a value was derived from a secret once nonsensitive() has been at it.
        arguments = (name, *filter(None, (fact.equals for fact in facts_of(resource, name))))
        written = filter(None, map(Section.of(resource).written, arguments))
        is_secret |= bool(contents_of(written).marks & SECRET)
        return value.marked(SECRET) if is_secret else value

    def sample(self, resource: Resource) -> Value:
        return NULL if self._stored(resource) else super().sample(resource)
