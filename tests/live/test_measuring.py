"""verify, tune and bisect in real TensorFlow. Run them with: tests/run --tensorflow PYTHON"""
import json
import os
import subprocess
from pathlib import Path

import pytest

PYTHON = os.environ.get("JITSCOPE_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs TensorFlow")


@pytest.fixture(autouse=True)
def without_onednn(monkeypatch):
    """Its default goes by the processor."""
    monkeypatch.setenv("TF_ENABLE_ONEDNN_OPTS", "0")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([PYTHON, Path(__file__).with_name("measured_models.py"), folder], check=True)
    return folder


def jitscope(*arguments):
    done = subprocess.run([os.environ["JITSCOPE"], *arguments, "--json"], capture_output=True, text=True)
    answer = json.loads(done.stdout)
    assert "error" not in answer, answer["error"]
    return answer


def on(models, name, inputs=None):
    return models / name, "--inputs", models / f"{inputs or name}.npz"


def test_the_baseline_of_a_compiled_model_is_free_of_xla(models):
    answer = jitscope("verify", *on(models, "compiled_peak"))
    assert answer["verdicts"]["prediction"] == "right"
    assert answer["difference"] == "'y': element 0 is 3 instead of nan"
    assert answer["compiling"]["compilations"] == 1
    assert Path(answer["python"]).exists() and answer["tensorflow_version"].startswith("2.")


def test_a_training_step_starts_from_the_same_variables_and_draws_the_same(models):
    answer = jitscope("verify", *on(models, "training"))
    assert (answer["verdicts"]["prediction"], answer["verdicts"]["results"]) == ("right", "same")


def test_variables_count_as_results(models):
    assert "the variable" in jitscope("verify", *on(models, "lost_update"), "--jit-compile")["difference"]


@pytest.mark.parametrize("how", [["--jit-compile"], ["--jit-compile", "--loader", "session"]])
def test_jit_compile_takes_effect_under_either_loader(models, how):
    answer = jitscope("verify", *on(models, "looked_up_loop"), *how)
    assert answer["agrees"] and answer["compiling"]["compilations"] == 1


def test_a_graph_with_old_variables_is_verified_in_a_session():
    answer = jitscope("verify", Path(__file__).parents[1] / "runtime/fixtures/tf1", "--fetch", "y", "--fetch", "count")
    assert answer["verdicts"]["prediction"] == "right" and answer["largest_difference"] < 1e-5


def test_tune_keeps_the_index_check_and_its_export_needs_nothing_else(models, tmp_path):
    answer = jitscope("tune", *on(models, "looked_up_loop"), "--budget", "3600", "-o", tmp_path / "best.jitscope")
    assert len(answer["kept_checks"]) == 1
    assert all(each["outcome"] in ("timed", "skipped") for each in answer["candidates"])
    assert any("the loop 'while'" in each["name"] for each in answer["candidates"])
    jitscope("export", tmp_path / "best.jitscope", "-o", tmp_path / "best")
    with pytest.raises(AssertionError, match=r"not in \[0, 8\)"):
        jitscope("verify", tmp_path / "best", "--inputs", models / "bad_ids.npz", "--xla-flags", answer["xla_flags"])


@pytest.mark.parametrize("name, inputs, ops, kind", [("overflow", None, ["Exp", "Log"], "overflow"),
                                                     ("looked_up_loop", "bad_ids", ["ResourceGather"], "lost-error")])
def test_bisect_names_the_culprit_and_its_report_shows_it(models, tmp_path, name, inputs, ops, kind):
    answer = jitscope("bisect", *on(models, name, inputs), "--jit-compile", "-o", tmp_path / "report")
    assert [(each["op"], each["kind"]) for each in answer["culprits"]] == [(op, kind) for op in ops]
    assert answer["fix"]["restores_results"]
    shown = subprocess.run([PYTHON, tmp_path / "report/reproduce.py"], capture_output=True, text=True)
    assert "Largest difference: inf" in shown.stdout and shown.returncode == 1


def test_a_cluster_that_falls_back_is_no_compilation(tmp_path):
    subprocess.run([PYTHON, "-c", """
import tensorflow as tf
def widened(x):
    return {"y": tf.cos(tf.raw_ops.Cast(x=tf.tanh(tf.sin(x) * x), DstT=tf.float64, Truncate=True))}
tf.saved_model.save(tf.Module(), "model", tf.function(widened, input_signature=[tf.TensorSpec([4], name="x")]))
"""], cwd=tmp_path, check=True)
    answer = jitscope("verify", tmp_path / "model", "--xla-flags", "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit")
    assert answer["compiling"]["compilations"] == 0 and answer["verdicts"]["results"] == "cannot-tell"


def test_verify_runs_the_paint_in_a_function_that_has_variants(tmp_path):
    subprocess.run([PYTHON, "-c", """
import tensorflow as tf
@tf.function(experimental_attributes={"api_implements": "cell", "api_preferred_device": "CPU"})
def cell(x):
    return tf.sin(tf.cos(x * 2) + 1) * x
serve = tf.function(lambda x: {"y": cell(x) + cell(-x)}, input_signature=[tf.TensorSpec([4], name="x")])
tf.saved_model.save(tf.Module(), "model", serve)
"""], cwd=tmp_path, check=True)
    (tmp_path / "p.jitscope").write_text(
        '{"version": 2, "model": "model", "scopes": [{"nodes": "PartitionedCall/PartitionedCall_1/"}]}')
    answer = jitscope("verify", tmp_path / "p.jitscope")
    assert answer["verdicts"]["prediction"] == "right"
