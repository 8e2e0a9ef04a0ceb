"""Records TensorFlow's verdicts on generated programs, for compare.py. The Python must have TensorFlow 2.19.

    python record.py FOLDER --first-seed 0 --count 500
"""
import argparse
import gzip
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compilation


def answer_seed(seed: int) -> Iterator[dict[str, Any]]:
    import generator  # See compilation.defined().
    try:
        program = generator.generate(seed)
    except generator.Unfit:
        return
    yield from compilation.answer(program.source(), program.open_rows, program.traced_apart)


def keep(folder: Path, name: str, record: dict[str, Any]) -> None:
    record = compilation.settled(record)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.pb.gz").write_bytes(gzip.compress(record.pop("graph"), mtime=0))
    with open(folder / "answers.jsonl", "a") as answers:
        print(json.dumps({"name": name} | record), file=answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=500, help="programs; a seed that gives none is passed over")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    seed, kept = options.first_seed, 0
    while kept < options.count:
        seeds = range(seed, seed + options.count - kept)
        for each, record in compilation.isolated(seeds, answer_seed):
            if record:
                keep(options.folder, str(each), record)
                kept += 1
        seed = seeds.stop
    print(f"{kept} programs from the seeds {options.first_seed} to {seed - 1}")


if __name__ == "__main__":
    main()
