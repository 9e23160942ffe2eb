"""Applies a changeset to HCL's JSON syntax, in place and in the file's own style."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Sequence

from hcl_cst.changeset import Additions, Changeset, NewAttribute
from hcl_cst.json_syntax import JsonAttribute, JsonBlock, JsonBody, enclosing_string, name_of
from hcl_cst.json_writer import Container, Entry, Value, on_one_line, string, string_of, value_of
from hcl_cst.nodes import (
    Attribute,
    Block,
    Element,
    Expression,
    File,
    Node,
    Object,
    ObjectItem,
    Template,
    Tuple,
)
from hcl_cst.printer import raw_template
from hcl_cst.tokens import COMMENT

_COMMENT_KEY = "//"
# Two of these blocks mean the same as one with the arguments of both.
_MERGEABLE = "locals"
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_FIRST_INDENT = re.compile(r"\n([ \t]*)\S")


def edited_json(file: File, changes: Changeset, bare_arguments: Collection[str]) -> str:
    return _JsonEditor(file, bare_arguments).apply(changes)


class _JsonEditor:
    def __init__(self, file: File, bare_arguments: Collection[str]) -> None:
        self._file = file
        self._root = _value_node(file)
        self._bare_arguments = bare_arguments
        self._opened: dict[Node, Container] = {}
        # By the key and the value that each was read with.
        self._entries: dict[Node, Entry] = {}
        text = self._root.text
        self._newline = "\r\n" if "\r\n" in file.code else "\n"
        first_indent = _FIRST_INDENT.search(text)
        self._indent = first_indent[1] if first_indent and self._root.children() else "  "
        self._is_tall = "\n" in text or not self._root.children()
        members = (node for node in self._root.walk() if isinstance(node, ObjectItem))
        member = next(members, None)
        self._colon = member.elements[1].code + member.value.trivia if member else ": "

    def apply(self, changes: Changeset) -> str:
        for item in changes.removals:
            self._remove(item)
        self._replace_all(changes)
        for attribute, name in changes.names.items():
            self._entry(attribute.value).key = string(name)
        for attribute, lines in changes.comments.items():
            comment = _without_markers(lines)
            holder = self._open(self._chain(attribute.value)[-2])
            _comment(holder, holder.entries.index(self._entry(attribute.value)), comment)
        for table in (changes.before, changes.after):
            for neighbour, blocks in table.items():
                for block in blocks:
                    self._add_block(self._body_around(neighbour), block)
        for owner, additions in changes.additions.items():
            assert isinstance(owner, Block | File)
            body = self._last_object(self._open(_value_node(owner)))
            self._add(body, additions, owner.type if isinstance(owner, Block) else "")
        source = self._file.code
        text = self._text(self._root, "", self._is_tall)
        return source[: self._root.start] + text + source[self._root.end :]

    def _replace_all(self, changes: Changeset) -> None:
        inside_strings: dict[Template, dict[Element, Node]] = {}
        for old, new in changes.replacements.items():
            if isinstance(old, Block) and isinstance(new, Block):
                self._replace_block(old, new)
                continue
            assert isinstance(old, Expression) and isinstance(new, Expression)
            around = enclosing_string(self._file, old)
            if around is None or around is old:
                self._replace_whole(old, new)
            else:
                inside_strings.setdefault(around, {})[old] = on_one_line(new)
        for template, table in inside_strings.items():
            self._put(template, _respelled(template.text, raw_template(template, table)))

    def _replace_whole(self, old: Expression, new: Expression) -> None:
        entry = self._entry(old)
        if entry.key is old:
            entry.key = string_of(new)
            return
        members = [
            node for node in self._chain(old, with_members=True) if isinstance(node, ObjectItem)
        ]
        # A bare argument holds no `${}`, so one that does only shares its name.
        is_bare = "${" not in members[-1].value.text and any(
            self._is_bare(name_of(member), name_of(members[-1])) for member in members
        )
        entry.value = value_of(new, is_bare, unfolds=isinstance(old, Object | Tuple))

    def _replace_block(self, old: Block, new: Block) -> None:
        if (old.type, old.labels) == (new.type, new.labels):
            interpolated = [a.name for a in old.body.attributes.values() if "${" in a.value.text]
            self._entry(_value_node(old)).value = self._body_of(new, never_bare=interpolated)
        else:
            self._remove(old)
            self._add_block(self._body_around(old), new)

    def _put(self, old: Node, text: str) -> None:
        entry = self._entry(old)
        if entry.key is old:
            entry.key = text
        else:
            entry.value = text

    def _is_bare(self, block_type: str, name: str) -> bool:
        return name in self._bare_arguments or f"{block_type}.{name}" in self._bare_arguments

    def _chain(self, node: Node, with_members: bool = False) -> list[Node]:
        """The JSON values from the root down to this one."""
        chain: list[Node] = [self._root]
        while chain[-1] is not node:
            children = chain[-1].children()
            chain.append(next(c for c in children if c.start <= node.start and node.end <= c.end))
        return [link for link in chain if with_members or not isinstance(link, ObjectItem)]

    def _open(self, node: Node) -> Container:
        assert isinstance(node, Object | Tuple)
        if node not in self._opened:
            self._opened[node] = Container.read(node)
            for entry in self._opened[node].entries:
                self._entries |= {n: entry for n in (entry.key, entry.value) if isinstance(n, Node)}
        return self._opened[node]

    def _entry(self, node: Node) -> Entry:
        self._open(self._chain(node)[-2])
        return self._entries[node]

    def _body_around(self, block: Node) -> Container:
        assert isinstance(block, JsonBlock)
        return self._open(self._chain(block.members[0].value)[-2])

    def _remove(self, item: Node) -> None:
        value = item.value if isinstance(item, JsonAttribute) else _value_node(item)
        chain = self._chain(value)
        self._open(chain[-2]).entries.remove(self._entry(value))
        if isinstance(item, JsonBlock):
            # HCL refuses an empty object where it expects labels.
            for holder in chain[chain.index(item.members[0].value) : -1]:
                self._open(holder).goes_if_empty = True

    def _add(self, body: Container, additions: Additions, block_type: str) -> None:
        for new in additions.attributes.values():
            at = _position(body, new)
            value = value_of(new.value, self._is_bare(block_type, new.name))
            body.entries.insert(at, Entry(string(new.name), value))
            _comment(body, at, new.comment)
        for block in additions.blocks:
            self._add_block(body, block)
        for nested_type, contents in additions.nested.items():
            nested = Container("{}")
            self._add(nested, contents, nested_type)
            self._merge(body, [nested_type], nested)

    def _add_block(self, body: Container, block: Block) -> None:
        self._merge(body, [block.type, *block.labels], self._body_of(block))

    def _body_of(self, block: Block, never_bare: Collection[str] = ()) -> Container:
        if isinstance(block, JsonBlock):
            copy = _copied(_value_node(block))
            assert isinstance(copy, Container)
            return copy
        body = Container("{}")
        _comment(body, 0, _without_markers(COMMENT.findall(block.trivia)))
        for item in block.body.items:
            if isinstance(item, Attribute):
                is_bare = self._is_bare(block.type, item.name) and item.name not in never_bare
                value = value_of(item.value, is_bare, unfolds=True)
                body.entries.append(Entry(string(item.name), value))
            else:
                self._add_block(body, item)
        return body

    def _merge(self, holder: Container, path: Sequence[str], body: Container) -> None:
        """Puts a block's body under the keys of its type and labels, sharing those that exist."""
        entry = holder.find(path[0])
        existing = self._container(entry.value) if entry else None
        if entry is None:
            entry = Entry(string(path[0]), "null")
            holder.entries.append(entry)
        if len(path) > 1:
            if existing is None:
                existing = entry.value = Container("{}")
            self._merge(self._last_object(existing), path[1:], body)
        elif existing is None:
            entry.value = body
        elif existing.brackets == "[]":
            existing.entries.append(Entry(None, body))
        elif path[0] == _MERGEABLE:
            existing.entries += [
                new
                for new in body.entries
                if new.name != _COMMENT_KEY or not existing.find(_COMMENT_KEY)
            ]
        else:
            only = Entry(None, entry.value)
            if isinstance(entry.value, Node):
                self._entries[entry.value] = only
            entry.value = Container("[]", [only, Entry(None, body)])

    def _container(self, value: Value) -> Container | None:
        if isinstance(value, Object | Tuple):
            return self._open(value)
        return value if isinstance(value, Container) else None

    def _last_object(self, container: Container) -> Container:
        if container.brackets == "{}":
            return container
        last = self._container(container.entries[-1].value) if container.entries else None
        if last is None:
            last = Container("{}")
            container.entries.append(Entry(None, last))
        return last

    def _is_gone(self, value: Value) -> bool:
        container = self._opened.get(value) if isinstance(value, Node) else None
        if container is None or not container.goes_if_empty:
            return False
        return all(e.name == _COMMENT_KEY or self._is_gone(e.value) for e in container.entries)

    def _text(self, value: Value, margin: str, is_tall: bool) -> str:
        """`margin` indents the value's first line, and `is_tall` is what its holder is."""
        if isinstance(value, str):
            return value
        if isinstance(value, Node):
            if not any(value.start <= node.start < value.end for node in self._opened):
                return value.text
            value = self._open(value)
        entries = [entry for entry in value.entries if not self._is_gone(entry.value)]
        if not entries:
            return value.brackets[0] + value.closing * (not value.leads) + value.brackets[1]
        first, between, closing = self._spacing(value, margin, is_tall)
        texts = []
        for number, entry in enumerate(entries):
            lead = between if entry.lead is None or entry.lead == first == "" else entry.lead
            lead = lead if number else first
            inner = lead.rpartition("\n")[2] if "\n" in lead else margin
            text = self._text(entry.value, inner, "\n" in lead)
            if isinstance(entry.value, Node) and entry.lead is None and "\n" in lead:
                text = text.replace("\n", "\n" + self._indent)
            if entry.key is not None:
                key = entry.key if isinstance(entry.key, str) else entry.key.text
                text = key + (entry.colon or self._colon) + text
            texts.append(lead + text + entry.trail * (entry is not entries[-1]))
        return value.brackets[0] + ",".join(texts) + closing + value.brackets[1]

    def _spacing(self, container: Container, margin: str, is_tall: bool) -> tuple[str, str, str]:
        """What goes before the first entry, before each other new one, and after the last."""
        space = " " * self._colon.endswith(" ")
        if leads := container.leads:
            between = leads[-1] if len(leads) > 1 or "\n" in leads[0] else space
            if "\n" in between:
                between = self._newline + between.rpartition("\n")[2]
            return leads[0], between, container.closing
        is_plain_list = container.brackets == "[]" and all(
            isinstance(entry.value, str) for entry in container.entries
        )
        if is_tall and not (is_plain_list and len(container.entries) == 1):
            lead = self._newline + margin + self._indent
            return lead, lead, self._newline + margin
        return "", space, ""


def _value_node(owner: Node) -> Expression:
    assert isinstance(owner, Block | File) and isinstance(owner.body, JsonBody)
    return owner.body.value


def _copied(node: Node) -> Value:
    """The same JSON without its spacing."""
    if isinstance(node, Object):
        return Container("{}", [Entry(item.key.text, _copied(item.value)) for item in node.items])
    if isinstance(node, Tuple):
        return Container("[]", [Entry(None, _copied(item)) for item in node.items])
    return node.text


def _without_markers(comments: list[str]) -> str:
    return " ".join(comment.strip("#/* \t") for comment in comments)


def _comment(body: Container, at: int, comment: str | None) -> None:
    """Other readers of JSON refuse a key twice, so a body that has a comment keeps only that."""
    if comment and not body.find(_COMMENT_KEY):
        body.entries.insert(at, Entry(string(_COMMENT_KEY), string(comment)))


def _position(body: Container, new: NewAttribute) -> int:
    names = [entry.name for entry in body.entries]
    if new.after in names:
        return names.index(new.after) + 1
    return 0 if new.first else len(names) - (names[-1:] == ["depends_on"])


def _respelled(written: str, content: str) -> str:
    """A JSON string for the content, which begins and ends with the old one's own escapes."""
    spellings = _CHARACTER.findall(written[1:-1])
    old = json.loads(written)
    shortest = min(len(old), len(content))
    head = next((at for at in range(shortest) if old[at] != content[at]), shortest)
    rest = shortest - head
    tail = next((at for at in range(rest) if old[-1 - at] != content[-1 - at]), rest)
    middle = string(content[head : len(content) - tail])[1:-1]
    return '"' + "".join([*spellings[:head], middle, *spellings[len(old) - tail :]]) + '"'
