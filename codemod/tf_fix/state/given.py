"""The states that a run was given, by root and deployment."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tf_fix.project.project import Project
from tf_fix.state.coverage import WORKSPACES_FOLDER, RootState, StateOption, check_belongs
from tf_fix.state.files import State, read_state
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.sources import SourceError

Pull = Callable[[Sequence[Deployment]], Mapping[str, State]]
"""Gets the states of one root's deployments, by workspace or unit. Raises SourceError."""


class GivenStates:
    def __init__(
        self,
        project: Project,
        options: Sequence[StateOption] = (),
        no_state: bool = False,
        pull: Pull | None = None,
    ) -> None:
        """Raises SourceError, so that a bad state stops the run before anything is written."""
        self.project = project
        self.no_state = no_state
        self._pull = pull
        self._options: dict[Path, list[StateOption]] = {}
        self._states: dict[Path, RootState] = {}
        settings = project.settings
        stored = [StateOption.parse(text, settings.folder) for text in settings.state]
        for option in (*stored, *options):
            self._options.setdefault(self._root_of(option), []).append(option)
        for root in list(self._options):
            self.of(root)

    def _root_of(self, option: StateOption) -> Path:
        if option.root:
            if option.root not in self.project.repository.folders:
                raise SourceError(option.root, "--state names it as a root, but it has no module")
            return option.root
        roots = self.project.roots
        holders = [root for root in roots if option.file.resolve().is_relative_to(root)]
        named = [root for root in roots if root in self.project.folders]
        for candidates in (roots, sorted(holders)[-1:], named):
            if len(candidates) == 1:
                return candidates[0]
        raise SourceError(option.file, "say whose state this is, as --state ROOT=FILE")

    def is_given(self, root: Path) -> bool:
        if self._pull:
            return root in self.project.roots
        listed = self.project.settings_for(root).deployment + self.project.settings.deployment
        return root in self._options or any(entry.root == root and entry.state for entry in listed)

    def of(self, root: Path) -> RootState:
        """Raises SourceError."""
        if root not in self._states:
            deployments = self.project.deployments(root)
            options = self._options.get(root, [])
            files = {deployment.name: deployment.state for deployment in deployments}
            files.update(_named_files(options, deployments))
            states = {name: read_state(file) for name, file in files.items() if file}
            module = self.project.workspace.module(root, deployments[0].tofu)
            for name, state in states.items():
                check_belongs(module, state, files[name] or root)
            if self._pull:
                states = {**self._pull(deployments), **states}
            named = any(option.name for option in options) and deployments[0].declared
            self._states[root] = RootState(states, self._pull is not None, named)
        return self._states[root]

    def deployed(self, root: Path) -> Iterator[tuple[Deployment, State]]:
        """Each state that holds something, with the deployment that it belongs to."""
        deployments, given = self.project.deployments(root), self.of(root)
        for name, state in given.states.items():
            if state.managed:
                matching = (d for d in deployments if name in (d.name, d.workspace))
                unlisted = deployments[0]._replace(name=name, workspace=name)
                if deployments[0].declared:
                    unlisted = unlisted._replace(inputs={}, defaults_apply=False)
                found = next(matching, unlisted)
                is_workspace = given.pulled and found.workspace is None and found.unit is None
                yield found._replace(workspace=name) if is_workspace else found, state


def _named_files(
    options: Sequence[StateOption], deployments: Sequence[Deployment]
) -> Iterator[tuple[str, Path]]:
    unnamed = [option for option in options if not option.name]
    for option in options:
        if option.name:
            yield option.name, option.file
        elif option.file.parent.parent.name == WORKSPACES_FOLDER:
            yield option.file.parent.name, option.file
        elif len(unnamed) == 1 or (
            option.file.name == "terraform.tfstate" and option is unnamed[0]
        ):
            yield deployments[0].name if len(deployments) == 1 else "default", option.file
        else:
            is_unique = sum(other.file.stem == option.file.stem for other in unnamed) == 1
            yield option.file.stem if is_unique else str(option.file), option.file
