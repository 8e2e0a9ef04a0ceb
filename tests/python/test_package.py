import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jitscope

ROOT = Path(__file__).resolve().parents[2]
TOUR = ROOT / "resources/examples/tour.pbtxt"


def test_importing_needs_only_the_standard_library():
    code = "import sys, jitscope; print([name for name in sys.modules if name.startswith(('tensorflow', 'numpy'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_report_has_the_programs_answers():
    report = jitscope.explain(TOUR)
    assert report.compiles is False and "AsString" in {blocker.op for blocker in report.blockers}
    assert len(report.clusters) == 3 and all(cluster.ops <= len(cluster.nodes) for cluster in report.clusters)
    assert "splits-cluster" in {finding.code for finding in report.findings}
    assert "2 blockers" in str(report) and "3 clusters" in str(report)
    assert jitscope.explain(TOUR, options=["--xla-flags", ""]).clusters == []


def test_a_failed_assertion_reads_like_a_compilers(write_model):
    jitscope.assert_compiles(write_model("good.pbtxt"))
    Path("train.py").write_text("a line that the model's author must not get to see\n")
    with pytest.raises(AssertionError) as failure:
        jitscope.assert_compiles(write_model("bad.pbtxt", ("label", 1)))
    lines = str(failure.value).splitlines()
    assert lines[0] == "bad.pbtxt: 1 blocker" and lines[1].startswith("train.py:1: error[no-xla-kernel]: 'label'")
    assert lines[2].startswith("  remedy: ")


def test_names_from_a_model_stay_text(write_model):
    report = jitscope.explain(write_model("model.pbtxt", ("<script>\\033", 1)))
    assert "\x1b" not in str(report)
    page = report._repr_html_()
    assert "<script" not in page and "&lt;script&gt;" in page and '<iframe sandbox="allow-scripts" ' in page


def test_inputs_of_a_path_are_checked():
    model = ROOT / "tests/runtime/fixtures/keras"
    np = pytest.importorskip("numpy")
    assert jitscope.explain(model, np.load(model / "x.npy")).compiles
    with pytest.raises(TypeError, match="by their names: x"):
        jitscope.explain(model, 1, 2)
    with pytest.raises(jitscope.Error, match="absent"):
        jitscope.explain(model, absent=1.0)


def test_failures_name_their_cause(monkeypatch):
    with pytest.raises(jitscope.Error, match="absent.pb: no such file"):
        jitscope.explain("absent.pb")
    with pytest.raises(TypeError, match="not 'int'"):
        jitscope.explain(3)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(jitscope.Error, match="display|no window"):
        jitscope.explain(TOUR).open()


def test_the_module_is_the_command():
    done = subprocess.run([sys.executable, "-m", "jitscope", "check", TOUR], capture_output=True, text=True)
    assert done.returncode == 1 and "2 blockers" in done.stdout


def test_an_installed_command_does_not_start_itself(tmp_path):
    shutil.copytree(ROOT / "app/python/jitscope", "jitscope")
    Path("jitscope/_program_files/bin").mkdir(parents=True)
    Path("jitscope/_program_files/bin/jitscope").symlink_to(os.environ["JITSCOPE"])
    command = tmp_path / "command"
    command.write_text(f"#!{sys.executable}\nfrom jitscope._program import main\nmain()\n")
    command.chmod(0o755)
    done = subprocess.run([command, "check", TOUR], env={**os.environ, "JITSCOPE": str(command)}, timeout=60)
    assert done.returncode == 1
