"""Putting the fixes on a new branch. A branch that exists is never moved."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from tf_fix.batch.checkout import Checkout
from tf_fix.batch.git import Git
from tf_fix.batch.job import Failure, Job, RepositoryRecord
from tf_fix.batch.locations import is_url, refusal
from tf_fix.batch.store import remote_refs
from tf_fix.findings import Change

_IDENTITY = re.compile(r"(.+) <(.*)> \d+ [+-]\d+")
_NOBODY = ("tf-fix", "tf-fix@invalid")


class Branch:
    def __init__(self, job: Job, checkout: Checkout) -> None:
        """Raises Failure."""
        if not (checkout.store and checkout.base):
            raise Failure("--write needs a folder that is committed in a git repository")
        self._job, self._checkout = job, checkout
        self._store, self._base = checkout.store, checkout.base
        self._name = f"{job.request.branch}{job.entry.branch_suffix}"
        self._ref = f"refs/heads/{self._name}"
        self._clone = f"clones/{job.entry.name}-{quote(os.fsencode(self._name), safe='')}.git"

    def land(
        self, changes: Sequence[Change], message: str, record: RepositoryRecord
    ) -> RepositoryRecord:
        """Gives the record with what was done. Raises Failure if that is nothing."""
        tree = self._store.tree_with(changes, self._checkout.top)
        remote = self._remote()
        record = record._replace(branch=self._name)
        if remote and remote_refs(self._job.scratch, remote, self._ref):
            commit = self._store.fetch(remote, self._ref, depth=1)
            self._check_holds(commit, tree, "on the remote")
            return record._replace(commit=commit, pushed=True)
        if existing := self._local_commit():
            self._check_holds(existing, tree, "already")
        commit = existing or self._store.commit(tree, self._base, message, self._people())
        if not existing:
            self._keep(commit)
        is_cloned = self._job.request.out and not self._checkout.original
        record = record._replace(commit=commit, clone=self._clone if is_cloned else None)
        if not (remote and self._job.request.push):
            return record
        try:
            self._store.push(remote, commit, self._ref)
        except Failure as failure:
            return record._replace(status="failed", why=f"cannot push: {failure}")
        return record._replace(pushed=True)

    def _remote(self) -> str | None:
        original = self._checkout.original
        if not original:
            return str(self._job.entry.source)
        if not self._job.request.push:
            return None
        url = Git(original).ask("remote", "get-url", "--push", "origin")
        if not url:
            raise Failure("--push needs a remote named origin")
        if not is_url(url):
            return str(original / os.path.expanduser(url))
        if why := refusal(url):
            raise Failure(f"cannot push to origin: {why}")
        return url

    def _check_holds(self, commit: str, tree: str, where: str) -> None:
        """Either branch may have gained other commits since an earlier run."""
        if self._store.differing(self._base, tree) & self._store.differing(commit, tree):
            raise Failure(
                f"the branch {self._name} exists {where}, without exactly these fixes:"
                " delete it, or pass another --branch"
            )

    def _local_commit(self) -> str | None:
        question = ("show-ref", "--verify", "--hash", self._ref)
        if self._checkout.original:
            return Git(self._checkout.original).ask(*question)
        if (clone := self._clone_path()) and clone.is_dir():
            self._store.borrow_objects(clone)
            return Git(clone, {"GIT_DIR": str(clone)}).text(*question)
        return None

    def _clone_path(self) -> Path | None:
        return self._job.request.out / self._clone if self._job.request.out else None

    def _keep(self, commit: str) -> None:
        if self._checkout.original:
            git = Git(self._checkout.original)
            git.run("unpack-objects", "-q", stdin=self._store.pack(commit))
            # The empty old value makes git refuse a branch that has appeared meanwhile.
            git.run("update-ref", "--no-deref", "-m", "tf-fix", self._ref, commit, "")
        elif clone := self._clone_path():
            self._store.keep(clone, commit, self._ref, str(self._job.entry.source))

    def _people(self) -> dict[str, str]:
        """Whom git would name in the user's own copy."""
        git = Git(self._checkout.original) if self._checkout.original else self._store.git
        people = {}
        for role in ("GIT_AUTHOR", "GIT_COMMITTER"):
            found = _IDENTITY.fullmatch(git.ask("var", f"{role}_IDENT") or "")
            people[f"{role}_NAME"], people[f"{role}_EMAIL"] = found.groups() if found else _NOBODY
        return people
