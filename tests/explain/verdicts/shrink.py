"""Shrinks a generated program on which `jitscope check` and TensorFlow disagree, and keeps it as a test.

    python shrink.py SEED... --jitscope build/release/jitscope --keep tests/explain/verdicts/recorded

The Python must have TensorFlow 2.19. verdicts_test.cpp replays what is kept, without TensorFlow.
"""
import argparse
import copy
import gzip
import logging
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import compare
import compilation


def statement_lists(statements: list[Any]) -> Iterator[list[Any]]:
    yield statements
    for statement in statements:
        for block in statement.blocks:
            yield from statement_lists(block.statements)


def smaller(program: Any) -> Iterator[Any]:
    """Without an unread statement, with a plain tensor in the place of one, or with a plainer signature."""
    for place, statements in enumerate(statement_lists(program.statements)):
        for position in reversed(range(len(statements))):
            changed = copy.deepcopy(program)
            own = list(statement_lists(changed.statements))[place]
            statement = own.pop(position)
            if re.search(rf"\b{statement.name}\b", changed.source()):
                if statement.expression == statement.stand_in:
                    continue
                statement.expression, statement.blocks = statement.stand_in, []
                own.insert(position, statement)
            if changed.statements:
                yield changed
    for trait in "open_rows", "traced_apart":
        if getattr(program, trait):
            changed = copy.deepcopy(program)
            setattr(changed, trait, False)
            yield changed


def judge(program: Any, jitscope: Path) -> tuple[str, dict[str, Any]]:
    [(_, record)] = compilation.isolated(
        [program], lambda each: compilation.answer(each["source"], each["open_rows"], each["traced_apart"]))
    if not record:
        return "no program", {}
    record = compilation.settled(record)
    with tempfile.NamedTemporaryFile(suffix=".pb.gz") as graph:
        graph.write(gzip.compress(record["graph"]))
        graph.flush()
        return compare.outcome_of(record, compare.check(jitscope, Path(graph.name))), record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("seeds", nargs="+", type=int)
    parser.add_argument("--jitscope", type=Path, required=True)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    options = parser.parse_args()
    logging.disable(logging.ERROR)

    def generated(seed: int) -> Iterator[Any]:
        import generator  # See compilation.defined().
        yield generator.generate(seed)

    def judged(program: Any) -> tuple[str, dict[str, Any]]:
        return judge(vars(program) | {"source": program.source()}, options.jitscope)

    for seed, program in list(compilation.isolated(options.seeds, generated)):
        outcome, record = judged(program)
        while outcome != "equal":
            tries = ((each, *judged(each)) for each in smaller(program))
            if not (found := next((each for each in tries if each[1] == outcome), None)):
                break
            program, _, record = found
        print(f"# {seed}: {outcome}. {record['complaint'][:300] or 'It compiles.'}\n{record['source']}")
        if options.keep:
            name = f"seed_{seed}.{'fails' if record['complaint'] else 'ok'}.pb.gz"
            (options.keep / name).write_bytes(gzip.compress(record["graph"], mtime=0))


if __name__ == "__main__":
    main()
