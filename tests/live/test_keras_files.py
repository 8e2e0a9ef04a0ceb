import numpy as np
import pytest

from from_python import SCRIPTS, ask, run_python


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keras")
    run_python(SCRIPTS / "make_keras_files.py", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def within_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    (folder / "ran").unlink(missing_ok=True)


@pytest.mark.parametrize("name", ["two_inputs.keras", "plain.h5", "keras_2_1.hdf5", "keras_2_9.keras",
                                  "keras_2_13.keras", "operations.h5"])
def test_it_gives_its_outputs_under_its_own_input_names_and_trains(name, tmp_path):
    answer = ask("run", name, "--inputs", f"{name}.npz", "--out", tmp_path)
    assert answer["status"] == 0, answer
    (output,) = tmp_path.glob("*.npy")
    np.testing.assert_allclose(np.load(output), np.load(f"{name}.npy"), rtol=1e-4, atol=1e-5)
    training = ask("info", name)["signatures"]["train_step"]
    assert set(training["inputs"]) == {*np.load(f"{name}.npz"), "labels"} and "loss" in training["outputs"]


def test_labels_are_named_after_their_outputs():
    inputs = ask("info", "two_outputs.keras")["signatures"]["train_step"]["inputs"]
    assert {name: each["dtype"] for name, each in inputs.items()} == {
        "tokens": "int32", "labels_kind": "int32", "labels_cost": "float32"}


def test_a_missing_loss_costs_only_the_training_step():
    answer = ask("info", "own_loss.h5")
    assert "train_step" not in answer["signatures"]
    assert any("own_loss" in each["message"] and "--custom-objects" in each["message"] for each in answer["notices"])
    assert "--custom-objects" in ask("check", "own_loss.h5", "--signature", "train_step")["error"]


def test_kerass_own_layers_have_no_source_line():
    blockers = [each for each in ask("check", "two_inputs.keras")["findings"] if each["severity"] == "error"]
    assert [(each["op"], each.get("source")) for each in blockers] == [("LookupTableFindV2", None)]


def test_custom_layers_are_asked_for_and_have_their_lines():
    refused = ask("check", "custom.keras")
    assert refused["code"] == "needs-custom-objects" and "Shrink" in refused["error"]
    given = ["custom.keras", "--custom-objects", SCRIPTS / "own_layers.py"]
    blockers = {"serving_default": ["ResizeBicubic"], "train_step": ["ResizeBicubic", "ResizeBicubicGrad"]}
    for signature, ops in blockers.items():
        findings = ask("check", *given, "--signature", signature)["findings"]
        assert [(each["op"], each["source"]["line"]) for each in findings if each["severity"] == "error"] == [
            (op, 7) for op in ops]


def test_a_lambda_as_an_activation_is_named(folder):
    (folder / "save_doubling.py").write_text("""import keras
keras.Sequential([keras.Input((4,)), keras.layers.Dense(3, activation=lambda x: x * 2)]).save("doubling.keras")
""")
    run_python(folder / "save_doubling.py", cwd=folder)
    assert "a lambda as its activation" in ask("check", "doubling.keras")["error"]


def test_a_change_in_what_custom_layers_import_is_seen(folder):
    (folder / "shrinking.py").write_text("""import keras, tensorflow as tf, settings
class Shrink(keras.layers.Layer):
    def call(self, images):
        return tf.image.resize(images, (2, 2), settings.METHOD)
""")
    for method, verdict in (("bicubic", "fails"), ("nearest", "compiles")):
        (folder / "settings.py").write_text(f"METHOD = '{method}'  # {verdict}")
        assert ask("check", "custom.keras", "--custom-objects", "shrinking")["verdict"] == verdict


@pytest.mark.parametrize("name, cause", [
    ("lambda.keras", "Lambda layer 'marks'"), ("lambda.h5", "Lambda layer 'marks'"),
    ("pickle.keras", "a pickle"), ("call.h5", "a call of Python")])
def test_stored_code_waits_for_trust(folder, name, cause):
    answer = ask("info", name)
    assert answer["code"] == "needs-trust" and cause in answer["error"]
    assert not (folder / "ran").exists()


def test_no_way_of_storing_or_naming_code_gets_it_run(tmp_path):
    run_python(SCRIPTS / "trust_checks.py", cwd=tmp_path)


def test_trusted_code_runs(folder):
    assert ask("info", "lambda.h5", "--trust-model")["status"] == 0
    assert (folder / "ran").exists()


def test_a_file_cannot_have_a_module_imported():
    assert ask("info", "import.keras")["code"] == "needs-custom-objects"


def test_files_without_a_model_are_named(folder):
    assert "at most its weights" in ask("info", "only.weights.h5")["error"]
    (folder / "cut.keras").write_bytes((folder / "plain.keras").read_bytes()[:2000])
    assert "damaged or incomplete" in ask("info", "cut.keras")["error"]
