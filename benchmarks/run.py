"""Time every feature: `uv run --group benchmark benchmarks/run.py`.

Names as arguments choose among the topics. Each runs in a process of its own.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path

TOPICS = ["interfaces", "tip", "galaxy", "tables", "sample", "xd", "denoise", "dust"]

if __name__ == "__main__":
    python = platform.python_version()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {python}")
    for topic in sys.argv[1:] or TOPICS:
        print(f"\n### {topic}\n", flush=True)
        script = Path(__file__).with_name(f"{topic}.py")
        subprocess.run([sys.executable, script], check=True)
