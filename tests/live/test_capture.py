import re
import struct
from pathlib import Path

import numpy as np
import pytest

from from_python import SCRIPTS, ask, run_python

SCRIPT = SCRIPTS / "many_functions.py"


def capture(folder, *words):
    answer = ask("capture", "-o", folder, *words, "--", SCRIPT)
    assert answer["status"] == 0, answer["stderr"]
    return {**answer, "paths": {each["name"]: Path(each["path"]) for each in answer["captures"]}}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def with_data(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("with_data"), "--with-data")


def test_it_takes_the_users_functions_and_kerass_steps_and_nothing_else(plain):
    assert list(plain["paths"]) == ["look_up", "look_up_trace_2", "look_up_trace_3", "few_values", "nested", "loop",
                                    "compiled", "compiled_gradient", "lambda", "lambda_trace_2", "train_step",
                                    "predict_step"]


@pytest.mark.parametrize("name", ["look_up", "nested", "loop", "compiled", "train_step"])
def test_blockers_are_at_their_lines_in_every_command(plain, name):
    marks = [(number, re.search(f"# {name}: (.*)", line)) for number, line in enumerate(SCRIPT.open(), 1)]
    wanted = {(op, str(SCRIPT), number) for number, mark in marks if mark for op in mark[1].split()}
    listed = next(each for each in plain["captures"] if each["name"] == name)
    for answer in (listed, ask("check", listed["path"]), ask("check", listed["path"], "--jit-compile")):
        assert {(each["op"], each["source"]["file"], each["source"]["line"])
                for each in answer["findings"] if each["severity"] == "error"} == wanted


def test_a_doubt_is_listed_once(tmp_path):
    (tmp_path / "open_size.py").write_text("""import tensorflow as tf
@tf.function(input_signature=[tf.TensorSpec([None], tf.bool)])
def table(mask):
    return tf.concat([tf.where(mask), tf.zeros([3, 2], tf.int64)], 1)
table([True] * 3)
""")
    (listed,) = ask("capture", "-o", tmp_path / "out", "--", tmp_path / "open_size.py")["captures"]
    assert [(each["code"], each["source"]["line"]) for each in listed["findings"]] == [("cannot-tell", 4)]


def test_the_cause_of_each_retrace_is_named(plain):
    causes = {each["function"]: [(cause["argument"], cause["kind"], cause["count"]) for cause in each["causes"]]
              for each in plain["retraced"]}
    assert causes == {"look_up": [("scale", "value", 10), ("words", "shape", 1)], "lambda": [("", "function", 1)]}


def holders_of(answer, secret):
    return {name for name, path in answer["paths"].items()
            for file in path.rglob("*") if file.is_file() and secret in file.read_bytes()}


@pytest.mark.parametrize("secret, holder", [(struct.pack("<f", 1234.5625), "look_up"), (b"secret word", "look_up"),
                                            (struct.pack("<i", 7654321), "few_values")])
def test_data_is_stored_only_on_request(plain, with_data, secret, holder):
    assert holders_of(plain, secret) == set()
    assert holder in holders_of(with_data, secret)


def test_values_that_decide_a_shape_are_kept(plain, tmp_path):
    path = plain["paths"]["few_values"]
    assert ask("check", path)["verdict"] == "compiles"
    assert ask("run", path, "--out", tmp_path)["status"] == 0
    assert np.load(tmp_path / "grid.npy").shape == (6, 2)


@pytest.mark.parametrize("name", ["look_up", "compiled", "predict_step"])
def test_a_capture_without_data_runs_and_says_so(plain, name):
    assert ask("run", plain["paths"][name])["status"] == 0
    assert "stand-ins" in ask("cluster", plain["paths"][name])["entry"]


def test_with_data_a_call_is_repeated(with_data, tmp_path):
    path = with_data["paths"]["look_up"]
    assert ask("run", path, "--inputs", path / "requests/call.npz", "--out", tmp_path)["status"] == 0
    assert np.load(tmp_path / "ids.npy") == [2]
    assert np.load(tmp_path / "sum.npy") == pytest.approx(1234.5625 * 22 + 1)
    batch = np.load(with_data["paths"]["train_step"] / "requests/call.npz")
    assert batch["x"].ravel().tolist() == list(range(8)) and batch["y"].tolist() == [[0, 1], [4, 5]]


def test_tensorflow_loads_and_runs_captures(plain, with_data):
    printed = run_python("-c", """
import sys, numpy as np, tensorflow as tf
for folder in sys.argv[2:]:
    step = tf.saved_model.load(folder)
    print(np.isfinite(step.signatures["serving_default"](**np.load(sys.argv[1]))["loss"]))
""", with_data["paths"]["train_step"] / "requests/call.npz",
        *(each["paths"]["train_step"] for each in (plain, with_data)))
    assert printed.split() == ["True", "True"]


def test_a_module_is_run_as_python_would_and_can_be_stopped(tmp_path):
    (tmp_path / "capture").mkdir()
    (tmp_path / "capture/train.py").write_text("""
import os, sys
assert __name__ == "__main__" and sys.argv[1:] == ["--rate", "3"] and "tensorflow" not in sys.modules
import tensorflow as tf
step = tf.function(lambda x: x * 2)
try:
    while True:
        print("step", step(tf.ones(2)).shape)
finally:
    open("checkpoint", "w").close()
""")
    answer = ask("capture", "-o", "out", "--stop-after", 3, "--", "-m", "capture.train", "--rate", 3, cwd=tmp_path)
    assert answer["status"] == 0 and answer["script"] == "was stopped" and answer["stderr"].count("step (2,)") == 2
    assert not (tmp_path / "checkpoint").exists()


def test_a_replicas_step_has_its_lines(tmp_path):
    (tmp_path / "train.py").write_text("""import tensorflow as tf
strategy = tf.distribute.MirroredStrategy(["CPU:0"])
@tf.function
def step(x):
    def on_replica(x):
        return tf.strings.as_string(x)
    return strategy.run(on_replica, (x,))
step(tf.ones(2))
""")
    answer = ask("capture", "-o", "out", "--", "train.py", cwd=tmp_path)
    assert [each["source"]["line"] for each in answer["captures"][0]["findings"]] == [6]


def test_a_function_that_xla_refuses_is_captured(tmp_path):
    (tmp_path / "train.py").write_text("""import tensorflow as tf
tf.function(lambda x: tf.strings.as_string(x), jit_compile=True)(tf.ones(2))
""")
    answer = ask("capture", "-o", "out", "--", "train.py", cwd=tmp_path)
    assert answer["status"] == 1 and answer["script"] == "failed with InvalidArgumentError"
    assert {each["source"]["line"] for each in answer["captures"][0]["findings"]} == {2}


def test_a_compiled_part_does_not_speak_for_the_whole(tmp_path):
    (tmp_path / "train.py").write_text("""import tensorflow as tf
part = tf.function(lambda x: x * 2, jit_compile=True)
tf.function(lambda x: tf.strings.as_string(part(x)))(tf.ones(2))
""")
    (listed,) = ask("capture", "-o", "out", "--", "train.py", cwd=tmp_path)["captures"]
    assert listed["verdict"] == "1 blocker of jit_compile=True; the parts that have it already compile"
    assert [each["source"]["line"] for each in listed["findings"]] == [3] and not listed["would_fail"]


def captured(folder, script):
    (folder / "train.py").write_text("import numpy as np\nimport tensorflow as tf\n" + script)
    answer = ask("capture", "-o", "out", "--", "train.py", cwd=folder)
    return {each["name"]: [finding["code"] for finding in each["findings"]] for each in answer["captures"]}


def test_a_tape_around_a_compiled_loop_is_captured_though_the_first_call_has_none(tmp_path):
    assert captured(tmp_path, """
@tf.function(jit_compile=True)
def inner(x):
    for i in tf.range(3):
        x = tf.sin(x)
    return x
x = inner(tf.ones([3]))
with tf.GradientTape() as tape:
    tape.watch(x)
    inner(x)
""") == {"inner": [], "inner_gradient": ["list-crosses-boundary"] * 2}


def test_a_variable_keeps_another_device(tmp_path):
    assert captured(tmp_path, """
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
with tf.device("CPU:1"):
    v = tf.Variable(1.0)
    def there(x):
        return x + v
    tf.function(there, jit_compile=True)(tf.ones([2]))
def here(x):
    return x * v
tf.function(here, jit_compile=True)(tf.ones([2]))
""") == {"there": [], "here": ["resource-on-other-device"]}


def test_ctc_is_captured_and_ids_that_are_compared_are_not_stored(tmp_path):
    assert captured(tmp_path, """
@tf.function
def ctc(x):
    return tf.nn.ctc_loss([[1, 2]], x[:, None], [2], [6])
ctc(tf.ones([6, 4]))
@tf.function
def chosen(x):
    return tf.boolean_mask(x, tf.equal(x, np.array([918273645, 564738291, 111222333])))
chosen(tf.constant([1, 2, 3], tf.int64))
""") == {"ctc": [], "chosen": []}
    assert (564738291).to_bytes(8, "little") not in (tmp_path / "out/chosen/saved_model.pb").read_bytes()
