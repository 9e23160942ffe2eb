"""Print the tables of speed and memory in docs/figures.md.

    python benchmarks/speed.py EKS FABRIC VPC

These are checkouts of terraform-aws-eks, cloud-foundation-fabric and terraform-aws-vpc.
"""

from __future__ import annotations

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("eks")
    parser.add_argument("fabric")
    parser.add_argument("vpc")
    arguments = parser.parse_args()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    load = f"load average {os.getloadavg()[0]:.1f} at the start"
    print(f"{machine}, Python {platform.python_version()}, {load}", flush=True)
    for script, *words in (
        ("report.py", arguments.eks, arguments.fabric),
        ("report.py", "--diff", arguments.vpc),
        ("editor.py", arguments.eks),
        ("editor.py", arguments.vpc, "--failing", "examples/ipam/main.tf", "main.tf"),
        ("scaling.py",),
        ("parse.py", arguments.eks),
    ):
        command = [sys.executable, Path(__file__).with_name(script), *words]
        if status := subprocess.run(command).returncode:
            sys.exit(status)


if __name__ == "__main__":
    main()
