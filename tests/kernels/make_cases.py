"""Records the op cases with TensorFlow 2.19: python make_cases.py [NAME...] turns cases/NAME.py into expected/."""

import importlib
import os
import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent


def main():
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.dont_write_bytecode = True
    recorder = importlib.import_module("recorder")
    problems = []
    for name in sys.argv[1:] or sorted(path.stem for path in (HERE / "cases").glob("*.py")):
        suite = recorder.Suite()
        importlib.import_module(f"cases.{name}").cases(suite)
        path = HERE / "expected" / f"{name}.pb.gz"
        suite.write(path)
        print(f"{name}: {suite.count} cases, {suite.variant_count} variants, {path.stat().st_size} bytes",
              *suite.problems, sep="\n  ", flush=True)
        problems += suite.problems
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
