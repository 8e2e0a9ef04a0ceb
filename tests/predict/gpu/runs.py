"""The ways in which record.py has TensorFlow run a model, and compare.py has Jitscope predict it."""
from typing import NamedTuple


class Run(NamedTuple):
    loader: str = "function"
    flags: str = "--tf_xla_auto_jit=2"
    mixed_precision: bool = False


RUNS = {
    "function": Run(),
    "session": Run(loader="session"),
    "mixed": Run(mixed_precision=True),
    # For a model that `jitscope export` has painted.
    "scopes": Run(flags="--tf_xla_auto_jit=0"),
    # Grappler takes this level for no JIT at all, so it fuses as it does under jit scopes.
    "fusing": Run(flags="--tf_xla_auto_jit=single-gpu(2)"),
}
