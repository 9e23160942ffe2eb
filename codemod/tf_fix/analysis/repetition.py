"""What the rules for `for_each` and `count` share."""

from __future__ import annotations

from collections.abc import Iterator

from tf_fix.analysis.rule import Detection, block_address
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.findings import Severity
from tf_fix.values.choices import both
from tf_fix.values.model import Guards

_MOST_CONDITIONS = 4


def unknown_repetitions(instance: ModuleInstance, arguments: dict[str, str]) -> Iterator[Detection]:
    """`arguments` gives, for each argument to look at, a message with `{}` for the address."""
    for declaration in instance.repeated:
        argument = declaration.repetition
        if argument is None or argument.name not in arguments:
            continue
        failure = instance.expansion(declaration).failure
        guards = failure and both(instance.guards, failure.guards)
        if failure is None or guards is None:
            continue
        message = arguments[argument.name].format(block_address(instance, declaration))
        if guards:
            message += " if " + _conditions(guards)
        label = failure.loss.note if failure.loss else "this is known only after apply"
        severity: Severity = "warning" if guards else "error"
        yield Detection(severity, instance, declaration, argument.value, message, label, failure)


def _conditions(guards: Guards) -> str:
    """Of many, those that quote the source say the most."""
    named = list(dict.fromkeys(guard.description for guard in guards))
    if len(named) <= _MOST_CONDITIONS:
        return " and ".join(named)
    shown = sorted(named, key=lambda text: "`" not in text)[: _MOST_CONDITIONS - 1]
    return " and ".join([*shown, f"{len(named) - len(shown)} more conditions hold"])
