"""Runs a command under GNU time, for the benchmarks of clustering."""
import json
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property

AUTO_CLUSTERING = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"


@dataclass
class Run:
    output: bytes
    seconds: float
    user_seconds: float
    peak_megabytes: float

    @cached_property
    def answer(self):
        return json.loads(self.output)

    @property
    def partition(self):
        return {frozenset(cluster["nodes"]) for cluster in self.answer["clusters"]}


def run(*command, limit=None, **variables):
    """None if it takes more than `limit` seconds. The variables are added to the environment."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        # A child's peak starts from the size of the process that forked it, so GNU time, which is small, forks.
        with subprocess.Popen(["time", "--format=%U %M", *map(str, command)], stdout=output, stderr=subprocess.PIPE,
                              env={**os.environ, **variables}, text=True, start_new_session=True) as process:
            try:
                errors = process.communicate(timeout=limit)[1]
            except subprocess.TimeoutExpired:
                return None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            raise SystemExit(f"{command[0]} failed:\n{errors}")
        output.seek(0)
        user_seconds, kibibytes = errors.splitlines()[-1].split()
        return Run(output.read(), seconds, float(user_seconds), int(kibibytes) * 1024 / 1e6)
