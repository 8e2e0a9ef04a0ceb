"""The three questions."""
from __future__ import annotations

from typing import Any, Sequence

from ._program import ask
from ._results import Bisection, Report, Tuning, Verdict
from ._subject import subject_of


def explain(model: Any, /, *args: Any, options: Sequence[str] = (), **kwargs: Any) -> Report:
    """Will it compile? Gives each blocker at its source line, and the clusters of auto-clustering."""
    subject = subject_of(model, args, kwargs, options, keeps_data=False)
    cluster = ask("cluster", "--quick", *subject.arguments)
    # Otherwise one small compiled part, such as the update of a Keras 2 optimizer, would speak for all of it.
    whole = ["--jit-compile"] if cluster["summary"]["must_compile_units"] else []
    return Report(subject, ask("check", *whole, *subject.arguments), cluster)


def assert_compiles(model: Any, /, *args: Any, options: Sequence[str] = (), **kwargs: Any) -> None:
    """Raises an AssertionError unless all of it would compile with jit_compile=True. A doubt fails too."""
    __tracebackhide__ = True
    subject = subject_of(model, args, kwargs, options, keeps_data=False)
    verdict = Verdict(subject, ask("check", "--jit-compile", *subject.arguments))
    if not verdict.compiles:
        raise AssertionError("\n".join([verdict.headline, *verdict.details]))


def tune(model: Any, /, *args: Any, budget: float = 60, options: Sequence[str] = (), **kwargs: Any) -> Tuning:
    """Is it faster? Measures set-ups in this Python's TensorFlow for `budget` seconds, in other processes."""
    subject = subject_of(model, args, kwargs, options, keeps_data=True)
    project = subject.scratch.path / "best.jitscope"
    return Tuning(subject, project, ask("tune", *subject.arguments, *subject.inputs, "--budget", str(budget),
                                        "-o", str(project), shows_progress=True))


def bisect(model: Any, /, *args: Any, options: Sequence[str] = (), **kwargs: Any) -> Bisection:
    """Is it the same? Names the first ops whose results differ under jit_compile=True."""
    subject = subject_of(model, args, kwargs, options, keeps_data=True)
    return Bisection(subject, ask("bisect", "--jit-compile", *subject.arguments, *subject.inputs))
