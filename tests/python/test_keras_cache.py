import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HDF5 = b"\x89HDF\r\n\x1a\n"


def keras_file(name="model.h5", content=b""):
    Path(name).write_bytes(HDF5 + content)
    return name


@pytest.mark.parametrize("command", [["info"], ["check"], ["cluster"], ["run"], ["export", "-o", "painted"]])
def test_it_opens_in_a_command(run, command):
    done = run(*command, keras_file())
    assert done.returncode == 0, done.stderr


def test_it_is_converted_again_only_after_a_change(run, python_runs):
    file = keras_file(content=b"one")
    Path("layers.py").touch()
    times = os.stat(file)
    for _ in range(2):
        assert json.loads(run("info", file, "--json").stdout)["format"] == "saved_model_from_keras"
    assert len(python_runs()) == 1
    keras_file(content=b"two")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    run("info", file)
    assert len(python_runs()) == 2 and len(os.listdir("cache/jitscope/keras")) == 1
    for count in (3, 4):
        Path("layers.py").write_text(f"size = {count}")
        for _ in range(2):
            assert run("info", file, "--custom-objects", "layers.py").returncode == 0
        assert len(python_runs()) == count


def test_a_named_pythons_conversion_serves_where_there_is_no_other(run, monkeypatch):
    file, python = keras_file(), os.environ["JITSCOPE_PYTHON"]
    monkeypatch.setenv("JITSCOPE_PYTHON", "/absent/python")
    assert json.loads(run("info", file, "--json").stdout)["code"] == "needs-python"
    assert run("info", file, "--python", python).returncode == 0
    assert run("info", file).returncode == 0
    assert run("info", file, "--python", "/absent/python").returncode == 2


def test_another_default_python_converts_for_itself(run, python_runs, monkeypatch):
    file = keras_file()
    run("info", file)
    Path("other").symlink_to(os.environ["JITSCOPE_PYTHON"])
    monkeypatch.setenv("JITSCOPE_PYTHON", os.path.abspath("other"))
    assert run("info", file).returncode == 0 and len(python_runs()) == 2


def test_a_module_is_looked_up_anew_in_another_folder(run, python_runs, monkeypatch):
    file = Path(keras_file()).absolute()
    Path("other").mkdir()
    for count, folder in ((1, "."), (1, "."), (2, "other")):
        monkeypatch.chdir(folder)
        assert run("info", file, "--custom-objects", "layers").returncode == 0 and len(python_runs()) == count


def test_custom_objects_that_change_during_the_conversion_are_read_again(run, python_runs):
    file = keras_file(content=b"Edits")
    Path("layers.py").touch()
    for count in (1, 2):
        assert run("info", file, "--custom-objects", "layers.py").returncode == 0 and len(python_runs()) == count


def test_trust_is_neither_remembered_nor_saved_nor_taken_from_a_project(run):
    file = keras_file(content=b"Lambda")
    assert run("cluster", file, "--trust-model", "-o", "saved.jitscope").returncode == 0
    Path("asking.jitscope").write_text(json.dumps({
        "version": 2, "model": file, "trust_model": True, "settings": {"trust_model": True, "trust-model": True}}))
    for path in (file, "saved.jitscope", "asking.jitscope"):
        done = run("check", path)
        assert done.returncode == 2 and "the Lambda layer 'double'" in done.stderr and "--trust-model" in done.stderr
    assert json.loads(Path("saved.jitscope").read_text())["model"] == file


def test_the_file_is_no_place_for_an_export(run):
    file = keras_file("model.pb")
    assert run("export", file, "-o", file).returncode == 2
    assert Path(file).read_bytes() == HDF5


def test_the_cache_is_private_and_heals(run, python_runs):
    file = keras_file()
    run("info", file)
    (entry,) = Path("cache/jitscope/keras").iterdir()
    assert entry.stat().st_mode & 0o077 == 0
    shutil.rmtree(entry / "variables")
    assert run("run", file).returncode == 0 and len(python_runs()) == 2


def test_a_python_without_tensorflow_is_named(run):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    done = run("check", keras_file(), "--python", "bare")
    assert done.returncode == 2 and "bare cannot import TensorFlow" in done.stderr and "--python" in done.stderr


def test_an_unpacked_file_is_named(run):
    Path("model").mkdir()
    Path("model/config.json").write_text("{}")
    keras_file("model/model.weights.h5")
    done = run("check", "model")
    assert done.returncode == 2 and "zip -r ../model.keras ." in done.stderr
