import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def script():
    Path("train.py").touch()


def test_the_script_gets_its_arguments_as_they_are(run, python_runs):
    arguments = ["step", "--json", "--rate=", "[1,2]", "", "--", "-o"]
    done = run("capture", "-o", "out", "--", "train.py", *arguments)
    assert python_runs() == [["train.py", *arguments]]
    assert done.returncode == 0 and "out/step: no blocker" in done.stdout
    assert "what the script prints" in done.stderr and "what the script prints" not in done.stdout


def test_a_crash_keeps_what_was_captured(run):
    done = run("capture", "--json", "-o", "out", "--", "train.py", "step", "crash")
    answer = json.loads(done.stdout)
    assert done.returncode == 1 and answer["script"] == "failed with signal 6"
    assert run("check", answer["captures"][0]["path"]).returncode == 0


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_script_and_keeps_what_was_captured(sent):
    command = [os.environ["JITSCOPE"], "capture", "--json", "-o", "out", "--", "train.py", "step", "hang"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL)) as process:
        assert "hanging\n" in iter(process.stderr.readline, "")
        process.send_signal(sent)
        assert json.loads(process.communicate()[0])["script"] == "was stopped"
    assert os.listdir("out") == ["step"]


def test_earlier_captures_go_and_the_users_files_stay(run):
    run("capture", "-o", "out", "--", "train.py", "stale", "edited", "again")
    Path("out/edited/notes.txt").write_text("mine")
    Path("out/log.txt").write_text("mine")
    run("capture", "-o", "out", "--", "train.py", "edited", "again")
    assert sorted(os.listdir("out")) == ["again", "edited", "edited-2", "log.txt"]
    assert Path("out/edited/notes.txt").exists()
    assert "nothing was captured" in run("capture", "-o", "out", "--", "train.py").stderr
    assert len(os.listdir("out")) == 4


@pytest.mark.parametrize("words, cause", [
    (["--"], "name a script"),
    (["--", "absent.py"], "absent.py: no such file"),
    (["--", "train.ipynb"], "this is a notebook"),
    (["--", "python3", "train.py"], "without python3"),
    (["--python", "/absent/python", "--", "train.py"], "/absent/python: no such file"),
    (["--python", "/bin/true", "--", "train.py"], "not Python"),
    (["--stop-after", "-1", "--", "train.py"], "--stop-after")])
def test_bad_usage_is_named(run, words, cause):
    done = run("capture", "-o", "out", *words)
    assert done.returncode == 2 and cause in done.stderr
    assert not Path("out").exists()


def test_a_python_without_tensorflow_is_named(run):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    done = run("capture", "-o", "out", "--python", "bare", "--", "train.py")
    assert done.returncode == 2 and "cannot import TensorFlow" in done.stderr
