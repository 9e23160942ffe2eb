"""Hand-made states, and what --write does with them."""

import json
from textwrap import dedent

from command import tf_fix
from configurations import write

KEYS = dedent("""\
    resource "terraform_data" "net" {
      for_each = toset(["a", "b"])
    }

    resource "terraform_data" "link" {
      for_each = toset([for net in terraform_data.net : net.id])

      input = each.key
    }
    """)


def state(links=("id-a", "id-b"), name="link", **attributes):
    def resource(name, instances):
        listed = [{"index_key": key, "attributes": values} for key, values in instances]
        return {"mode": "managed", "type": "terraform_data", "name": name, "instances": listed}

    nets = [(key, {"id": f"id-{key}", **attributes}) for key in "ab"]
    resources = [resource("net", nets), resource(name, [(k, {"id": f"of-{k}"}) for k in links])]
    return json.dumps({"version": 4, "resources": resources})


def refused(folder, files, *options):
    """What --write says, once it is seen to have changed nothing."""
    write(folder, files)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    done = tf_fix(folder, "--write", *options)
    assert done.status
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    return done.stdout + done.stderr


def moves(folder):
    lines = (folder / "moved.tf").read_text().splitlines()
    ends = [line.split("= terraform_data.")[1] for line in lines if "=" in line]
    return list(zip(ends[::2], ends[1::2], strict=True))


def state_of(resources):
    """From the attributes of each instance, by its key, by the block's address."""
    listed = []
    for address, instances in resources.items():
        *module, type_, name = address.split(".")
        rows = [{"index_key": key, "attributes": values} for key, values in instances.items()]
        place = {"module": ".".join(module)} if module else {}
        listed.append({"mode": "managed", "type": type_, "name": name, "instances": rows, **place})
    return json.dumps({"version": 4, "resources": listed})


def state_named(name, module=None):
    """Of KEYS, with ids of its own."""
    prefix = f"{module}." if module else ""
    nets = {key: {"id": f"{name}-{key}"} for key in "ab"}
    links = {net["id"]: {"id": "link", "input": net["id"]} for net in nets.values()}
    return state_of({f"{prefix}terraform_data.net": nets, f"{prefix}terraform_data.link": links})


def written(folder, files, *options):
    """What --write says, once it is seen to have fixed everything."""
    done = tf_fix(write(folder, files), "--write", *options)
    assert done.status == 0, done.stdout + done.stderr
    assert "fixed" in done.stdout
    return done.stdout
