"""The part of a root that is asked about. The rest is evaluated only if it is read."""

from __future__ import annotations

from collections.abc import Set
from pathlib import Path

from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.project.project import Project
from tf_fix.workspace.addresses import without_keys
from tf_fix.workspace.modules import Declaration


class Focus:
    """All of a root."""

    def follows(self, instance: ModuleInstance, call: Declaration) -> bool:
        return True

    def covers(self, instance: ModuleInstance) -> bool:
        """Whether any of its blocks may be reported."""
        return True

    def narrow(self, instance: ModuleInstance) -> None:
        """Leave it only the repeated blocks that may be reported."""
        instance.is_judged = None


EVERYTHING = Focus()


class NamedPaths(Focus):
    """The blocks in the named files and folders, and those that their module calls lead to."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folders = set(project.modules)
        self._named: dict[Path, bool] = {}
        self._leading: dict[Declaration, bool] = {}

    def _is_named(self, block: Declaration) -> bool:
        path = block.file.path
        if path not in self._named:
            self._named[path] = self._project.is_named(path)
        return self._named[path]

    def _has_named_call(self, instance: ModuleInstance) -> bool:
        return any(self._is_named(above.call) for above in instance.ancestry() if above.call)

    def _leads_to_named(self, call: Declaration) -> bool:
        if call not in self._leading:
            source = call.literal("source")
            if not isinstance(source, str):
                return True
            target = self._project.workspace.local_target(call.file.path.parent, source)
            reached = self._project.repository.reached_from(target) if target else ()
            self._leading[call] = not self._folders.isdisjoint(reached)
        return self._leading[call]

    def follows(self, instance: ModuleInstance, call: Declaration) -> bool:
        return self._is_named(call) or self._has_named_call(instance) or self._leads_to_named(call)

    def covers(self, instance: ModuleInstance) -> bool:
        return instance.module.folder in self._folders or self._has_named_call(instance)

    def narrow(self, instance: ModuleInstance) -> None:
        if not self._has_named_call(instance):
            instance.is_judged = self._is_named


class Blocks(Focus):
    """The blocks at some addresses, and every import, since an import has no address of its own."""

    def __init__(self, addresses: Set[str]) -> None:
        self._addresses = addresses

    def has(self, address: str, block: Declaration) -> bool:
        return address in self._addresses or block.kind == "import"

    def narrow(self, instance: ModuleInstance) -> None:
        prefix = f"{without_keys(instance.path)}." if instance.path else ""
        module = instance.module
        own = (a.removeprefix(prefix) for a in self._addresses if a.startswith(prefix))
        wanted = {*map(module.declarations.get, own), *module.of_kind("import")}
        instance.is_judged = wanted.__contains__
