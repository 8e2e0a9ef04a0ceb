"""The ways in which TensorFlow is made to run a model, and Jitscope to predict it. Dumps are named after them."""
from typing import NamedTuple


class Run(NamedTuple):
    target: str
    flags: str
    loader: str = "function"
    onednn: bool = False
    mixed_precision: bool = False

    def options(self):
        return ["--target", self.target, "--xla-flags", self.flags, "--loader", self.loader,
                "--onednn" if self.onednn else "--no-onednn", *["--mixed-precision"] * self.mixed_precision]


CPU = Run("cpu", "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit")
GPU = Run("gpu", "--tf_xla_auto_jit=2")
RUNS = {
    "function": CPU,
    "function_onednn": CPU._replace(onednn=True),
    "session": CPU._replace(loader="session"),
    "session_onednn": CPU._replace(loader="session", onednn=True),
    "gpu": GPU,
    "gpu_session": GPU._replace(loader="session"),
    "gpu_mixed": GPU._replace(mixed_precision=True),
    # For a model that `jitscope export` has painted.
    "gpu_scopes": GPU._replace(flags="--tf_xla_auto_jit=0"),
    # Grappler takes this level for no JIT at all, so it fuses as it does under jit scopes.
    "gpu_fusing": GPU._replace(flags="--tf_xla_auto_jit=single-gpu(2)"),
}
# Compiling is put off only after the clusters are chosen.
RECORDING_FLAGS = " --tf_xla_clustering_debug --tf_xla_always_defer_compilation"
# What follows a run's name, and the start of the name of TensorFlow's dump.
STAGES = {"": "mark_for_compilation", ".final": "encapsulate_subgraphs_before"}
