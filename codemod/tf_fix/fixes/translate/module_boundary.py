"""Crossing a module's boundary, with an optional input or an output that carries the answer."""

from __future__ import annotations

from collections.abc import Sequence

from hcl_cst import blocks, build, nodes, parse_expression
from hcl_cst.nodes import Expression
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.fixes import simplify, syntax
from tf_fix.fixes.draft import Alternative, Draft, Untranslatable
from tf_fix.fixes.syntax import block_of
from tf_fix.fixes.translate import attributes, presence, sharing
from tf_fix.fixes.translate.context import Context, calls_of
from tf_fix.fixes.translate.query import Query
from tf_fix.workspace.dependencies import reached_from
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.references import address_of, references

_WHEN_TO_SET = "is not known until apply."
_OPTING_IN = "Name instances by what is known while planning. This changes their addresses."


OPT_IN = Alternative("give new keys only to the callers that set a flag", 10)


def refuse_if_not_editable(site: Context) -> None:
    if not site.is_editable:
        if not all(parent.target.editable for i in site.instances if (parent := i.parent)):
            # The input is set by another installed module, where the user cannot change it.
            raise Untranslatable
        call = next(iter(calls_of(site.instances)), None)
        name = str(site.address).removeprefix("var.")
        raise Untranslatable(
            f"{call.address if call else 'the module'} is installed from elsewhere and is never"
            f" edited: give its input {name} a value that is known while planning"
        )


def through_input(query: Query, site: Context, replacing: bool = False) -> Expression:
    """With `replacing`, callers pass the answer in place of the input."""
    refuse_if_not_editable(site)
    draft, variable = site.draft, site.module.declarations[str(site.address)]
    subject = query.subject.format(variable.name)
    description = f"{subject[0].upper()}{subject[1:]}. Set it when {variable.name} {_WHEN_TO_SET}"
    for attribute, default in _optional_attributes(variable).items():
        draft.optional_attributes[attribute] = default
    name = free_name(site.module, variable, query.suffix, description)
    # A module that only hands the answer on leaves the check to the one that uses it.
    is_checked_below = (site.module, variable.address) in draft.checked_below
    check = None if replacing or is_checked_below else query.agrees(input_named(name), site)
    is_guarded = add_input(site, variable, name, query.type_text, description, check=check)
    for call, argument in site.failing(query.is_known).arguments():
        if name in call.attributes:
            continue
        if argument.is_input and (is_guarded or is_checked_below):
            draft.checked_below[argument.module, str(argument.address)] = None
        answer = as_received(variable, argument.at(argument.node, replacing)).ask(query)
        if replacing:
            argument.replace(answer)
            draft.rename(argument.module, call, variable.name, name)
        else:
            pass_argument(argument, call, name, _handed_on(query, argument, answer), variable.name)
    if not (replacing or is_guarded or is_checked_below):
        draft.notes[f"keep {name} in step with {variable.name} at the call"] = None
    return query.or_default(input_named(name), site)


def as_received(variable: Declaration, argument: Context) -> Context:
    """An input that is not nullable takes its default in place of null."""
    default = variable.argument("default")
    if variable.literal("nullable") is not False or default is None:
        return argument
    is_there = argument.draft.attempt(lambda: argument.ask(presence.NOT_NULL))
    if is_there is None:
        raise Untranslatable
    if simplify.truth_of(is_there) or not argument.may_be_null:
        return argument
    return argument.at(build.expression("c ? a : b", c=is_there, a=argument.node, b=default))


def _optional_attributes(variable: Declaration) -> dict[str, Expression]:
    """The defaults that the variable's type gives, which a caller's own text does not show."""
    declared = variable.argument("type")
    items = (n for n in (declared.walk() if declared else ()) if isinstance(n, nodes.ObjectItem))
    given = {item.literal_key: syntax.arguments_of(item.value, "optional") for item in items}
    return {name: parts[1] for name, parts in given.items() if name and parts[1:]}


def input_named(name: str) -> Expression:
    return build.attribute_of(build.expression("var"), name)


def _handed_on(query: Query, argument: Context, answer: Expression) -> Expression:
    """A caller that hands on an input of its own hands on its companion too, null or not."""
    if argument.is_input:
        for part in answer.walk():
            is_companion = (address_of(part) or "").startswith(f"{argument.address}_")
            if is_companion and isinstance(part, Expression):
                plain = query.or_default(part, argument)
                return part if syntax.spelling(plain) == syntax.spelling(answer) else answer
    return answer


def pass_argument(
    caller: Context, call: Declaration, name: str, value: Expression, after: str | None
) -> None:
    if not caller.is_editable:
        raise Untranslatable
    caller.draft.editing(caller.module).set_argument(call.layer_with(after), name, value, after)


def add_input(
    site: Context,
    beside: Declaration | None,
    name: str,
    type_text: str,
    description: str,
    default: object = None,
    check: Expression | None = None,
) -> bool:
    """Declare an optional input, unless an earlier fix did. Tells whether `check` guards it."""
    draft, edits = site.draft, site.draft.editing(site.module)
    draft.steps[f"pass a new input, {name}"] = draft.companions[name] = None
    if draft.callers.has_wrappers(site.module):
        draft.notes[f"the modules in wrappers/ do not pass {name}: generate them again"] = None
    arguments = [
        ("description", build.literal(description)),
        ("type", build.expression(type_text)),
        ("default", build.literal(default)),
    ]
    new = [block_of('variable "n"', arguments, n=name)]
    is_guarded = check is not None and draft.may_use(Feature.CONDITIONS)
    if check and beside and is_guarded:
        message = build.literal(f"The value of {name} disagrees with {beside.name}.")
        guard = [("condition", check), ("error_message", message)]
        if draft.may_use(Feature.CROSS_VALIDATION):
            new[0] = blocks.with_block(new[0], block_of("validation", guard))
        else:
            # Unlike one on a resource, it is checked even where there is no instance.
            output = block_of('output "n"', [("value", input_named(name))], n=name)
            new.append(blocks.with_block(output, block_of("precondition", guard)))
    for block in new if f"var.{name}" not in site.module.declarations else ():
        if last := beside or next(reversed(site.module.of_kind("variable")), None):
            edits.insert(block, after=last.block)
        else:
            edits.insert(block, before=next(site.module.everything()).block)
    return is_guarded


def free_name(module: Module, beside: Declaration, suffix: str, description: str) -> str:
    others = module.of_kind(beside.kind)
    taken = {other.name for other in others if other.literal("description") != description}
    return syntax.fresh_name(f"{beside.name}_{suffix}", taken)


def through_output(query: Query, value: Context, owner: Context, name: str) -> Expression:
    answer = value.at(value.node, owned=query.holds_values).ask(query)
    if isinstance(answer, nodes.Literal):
        return answer
    if query.holds_values and sharing.is_by_index(answer, value):
        return sharing.numbered(build.attribute_of(owner.text, name))
    if not query.holds_values and (constant := simplify.uniform(answer)):
        key = syntax.name("key") if value.is_mapping else None
        source = build.attribute_of(owner.text, name)
        return syntax.loop_over(("key", "item"), source, constant, key)
    if not query.crosses_modules:
        raise Untranslatable
    if not value.is_editable:
        # Its value could be worked out, but only for today's variables and the module's version.
        raise Untranslatable(
            f"{owner.node.text} is installed from elsewhere, so no output can be added beside {name}"
        )
    output = value.module.declarations[f"output.{name}"]
    if query.holds_values:
        if not owner.draft.callers.is_published(value.module.folder):
            owner.draft.reordered[value.module.folder, output.address] = None
        answer = sharing.one_source(query, value, answer, f"{name}_{query.suffix}", output.block)
    subject = query.subject.format(name)
    description = f"{subject[0].upper()}{subject[1:]}."
    description += " Known while planning." * ("while planning" not in subject)
    new_name = free_name(value.module, output, query.suffix, description)
    if f"output.{new_name}" not in value.module.declarations:
        arguments = [("description", build.literal(description)), ("value", answer)]
        reached = reached_from(value.module, output.address, ("local.",))
        reached -= {reference.address for reference in references(answer)}
        blocks = value.module.of_kind("resource", "data", "module")
        waits = [block.address for block in blocks if block.address in reached]
        if waits and owner.draft.takes(attributes.KEEP_ORDER):
            arguments.append(("depends_on", build.tuple_of(map(parse_expression, waits))))
        if any(option.marks for option in value.at(answer).options):
            arguments.append(("sensitive", build.literal(True)))
        owner.draft.editing(value.module).insert(
            block_of('output "n"', arguments, n=new_name), after=output.block
        )
    owner.draft.steps[f"read a new output, {new_name}"] = None
    return build.attribute_of(owner.text, new_name)


def opted_in(site: Context, new: Expression, old: Expression) -> Expression:
    """`new` for the callers that fail, and `old` for all others."""
    return simplify.conditional(_flag(site.draft, site.module, site.instances), new, old)


def _flag(draft: Draft, module: Module, instances: Sequence[ModuleInstance]) -> Expression:
    if not all(instance.call and instance.target.editable for instance in instances):
        raise Untranslatable
    name = f"{draft.subject.name}_static_keys"
    site = Context(draft, module, input_named(name), [instance.scope for instance in instances])
    add_input(site, None, name, "bool", _OPTING_IN, default=False)
    for call, called in calls_of(instances).items():
        parents = list(dict.fromkeys(filter(None, (instance.parent for instance in called))))
        caller = Context(draft, parents[0].module, input_named(name), [p.scope for p in parents])
        is_root = any(parent.call is None for parent in parents)
        value = build.literal(True) if is_root else _flag(draft, caller.module, parents)
        pass_argument(caller, call, name, value, None)
    return input_named(name)
