"""Makes repositories, and runs --batch on them."""

import json
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from command import tf_fix
from configurations import write

NEEDS_SPLIT = """\
resource "terraform_data" "cluster" {}

resource "terraform_data" "shard" {
  count = length(split("-", terraform_data.cluster.id)) - 3
}
"""


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit(folder, files):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Change")


def repository(folder, files=None, *options):
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main", *options)
    if files:
        commit(folder, files)
    return folder


def served(folder, files):
    """A bare repository."""
    source = repository(folder.with_name(f"{folder.name}-source"), files)
    git(source, "clone", "--quiet", "--bare", ".", folder)
    return folder


def branches(folder):
    return git(folder, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_list(folder, lines):
    (folder / "list").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def batch(folder, lines, *arguments, **options):
    write_list(folder, lines)
    return tf_fix(folder, "--batch", "list", "--out", "out", *arguments, **options)


def report(folder):
    return json.loads((folder / "out" / "report.json").read_text())


def records(folder):
    return report(folder)["repositories"]


def statuses(folder):
    return [record["status"] for record in records(folder)]


def state_of_keys():
    """What samples.KEYS deploys."""

    def resource(name, *instances):
        provider = 'provider["terraform.io/builtin/terraform"]'
        fields = {"mode": "managed", "type": "terraform_data", "name": name, "provider": provider}
        return {**fields, "instances": list(instances)}

    def instance(id, value, **key):
        return {**key, "attributes": {"id": id, "input": {"value": value, "type": "string"}}}

    sources = [resource(name, instance(f"id-{name}", name)) for name in "ab"]
    keyed = [instance(f"keyed-{key}", key, index_key=key) for key in ("id-a", "id-b")]
    resources = [*sources, resource("keyed", *keyed)]
    return json.dumps({"version": 4, "serial": 1, "lineage": "test", "resources": resources})


@contextmanager
def web_server(answer):
    """Gives its HOST:PORT. `answer` takes the request's handler."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def reply(handler, status, body=b"", **headers):
    handler.send_response(status)
    for name, value in {**headers, "Content_Length": len(body)}.items():
        handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
    handler.wfile.write(body)
