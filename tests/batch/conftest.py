import os

import pytest


@pytest.fixture(autouse=True)
def own_git_configuration(tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    path = tmp_path_factory.mktemp("home") / "gitconfig"
    path.write_text("[user]\nname = test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return path
