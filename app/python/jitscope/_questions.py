"""The three questions."""
from __future__ import annotations

from typing import Any, Callable, Mapping, Sequence

from ._program import ask
from ._results import Bisection, Report, Tuning, Verdict
from ._subject import Subject, subject_of


def check(subject: Subject, words: Sequence[str], with_data: Callable[[], Subject]) -> Mapping[str, Any]:
    """The values of the call are written to the private folder only where the answer depends on them."""
    answer: Mapping[str, Any] = ask("check", *words, *subject.arguments)
    if answer["verdict"] != "cannot tell" or not subject.is_traced_here:
        return answer
    given = with_data()
    inputs = given.path / "requests" / "call.npz"
    return ask("check", *words, *given.arguments, "--inputs", str(inputs)) if inputs.exists() else answer


def explain(model: Any, /, *args: Any, options: Sequence[str] = (), **kwargs: Any) -> Report:
    """Will it compile? Gives each blocker at its source line, and the clusters of auto-clustering."""
    subject = subject_of(model, args, kwargs, options, keeps_data=False)
    cluster = ask("cluster", "--quick", *subject.arguments)
    # Otherwise one small compiled part, such as the update of a Keras 2 optimizer, would speak for all of it.
    whole = ["--jit-compile"] if cluster["summary"]["must_compile_units"] else []
    return Report(subject, check(subject, whole, lambda: subject_of(model, args, kwargs, options, True)), cluster)


def assert_compiles(model: Any, /, *args: Any, options: Sequence[str] = (), **kwargs: Any) -> None:
    """Raises an AssertionError unless all of it would compile with jit_compile=True. A doubt fails too."""
    __tracebackhide__ = True
    subject = subject_of(model, args, kwargs, options, keeps_data=False)
    answer = check(subject, ["--jit-compile"], lambda: subject_of(model, args, kwargs, options, True))
    verdict = Verdict(subject, answer)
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
