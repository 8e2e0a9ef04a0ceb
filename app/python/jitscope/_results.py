"""The program's answers as plain objects. Each has the program's whole JSON too, with the keys of the manual."""
from __future__ import annotations

import dataclasses
import html
import linecache
import os
from pathlib import Path
from typing import Any, Mapping, Sequence

from ._program import ask, open_window
from ._subject import Subject


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' if count > 1 else ''}"


def printable(text: str) -> str:
    """Names come from the model, and must not steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@dataclasses.dataclass(frozen=True)
class Source:
    """A line of the program that built the model."""
    file: str
    line: int
    function: str

    @staticmethod
    def of(owner: Mapping[str, Any]) -> Source | None:
        source = owner.get("source")
        return Source(source["file"], source["line"], source.get("function", "")) if source else None

    def __str__(self) -> str:
        here = os.getcwd() + os.sep
        return printable(f"{self.file[len(here):] if self.file.startswith(here) else self.file}:{self.line}")


@dataclasses.dataclass(frozen=True)
class Finding:
    code: str
    # "error", "warning" or "remark".
    severity: str
    message: str
    remedy: str
    # Its path through the calls. Both are empty for a finding about the whole model.
    node: str
    op: str
    source: Source | None
    # The number of nodes that it stands for.
    count: int
    json: Mapping[str, Any] = dataclasses.field(repr=False, compare=False)

    @staticmethod
    def of(json: Mapping[str, Any]) -> Finding:
        return Finding(json["code"], json["severity"], json["message"], json["remedy"], json["full_node"], json["op"],
                       Source.of(json), json["count"], json)

    def describe(self, quotes_source: bool = False) -> str:
        lines = [f"{self.source or self.node or 'model'}: {self.severity}[{self.code}]: {self.message}"]
        if self.source and quotes_source and (code := linecache.getline(self.source.file, self.source.line).strip()):
            lines.append(f"{self.source.line:>6} | {code}")
        if self.remedy:
            lines.append(f"  remedy: {self.remedy}")
        return "\n".join(map(printable, lines))

    def __str__(self) -> str:
        return self.describe()


@dataclasses.dataclass(frozen=True)
class Cluster:
    """Ops that auto-clustering compiles as one."""
    name: str
    ops: int
    # As TensorFlow names them, with constants and identities.
    nodes: tuple[str, ...] = dataclasses.field(repr=False)


def describe_findings(findings: Sequence[Finding], subject: Subject) -> list[str]:
    # A file from elsewhere could name any file of the user's as its source.
    return [finding.describe(quotes_source=subject.is_traced_here) for finding in findings]


class Verdict:
    """Of `jitscope check`."""

    def __init__(self, subject: Subject, check: Mapping[str, Any]) -> None:
        findings = [Finding.of(each) for each in check["findings"]]
        self.blockers = [each for each in findings if each.severity == "error"]
        self.compiles = {"compiles": True, "fails": False}.get(check["verdict"])
        self.headline = f"{printable(subject.name)}: " + (
            "cannot tell whether it compiles" if self.compiles is None else counted(check["blockers"], "blocker"))
        doubts = [each for each in findings if each.severity == "warning" and self.compiles is None]
        self.details = describe_findings(self.blockers or doubts, subject)


class Report:
    """Will it compile, and what does auto-clustering make of it? This is a prediction: nothing was run."""

    def __init__(self, subject: Subject, check: Mapping[str, Any], cluster: Mapping[str, Any]) -> None:
        self._subject = subject
        self._verdict = Verdict(subject, check)
        #: What stops jit_compile=True on the whole, whether it has that yet or not.
        self.blockers: list[Finding] = self._verdict.blockers
        #: None where the answer depends on what the model does not say.
        self.compiles: bool | None = self._verdict.compiles
        self.clusters: list[Cluster] = [
            Cluster(each["name"], each["ops"], tuple(each["nodes"]))
            for each in cluster["clusters"] + cluster["function_clusters"]]
        #: The blockers, what splits the clusters, and all lesser findings.
        self.findings: list[Finding] = list(dict.fromkeys(map(Finding.of, check["findings"] + cluster["findings"])))
        self.json: Mapping[str, Any] = {"check": check, "cluster": cluster}

    @property
    def path(self) -> Path:
        """The model, for any command. One that was traced is removed with this report."""
        return self._subject.path

    def open(self) -> None:
        """Shows it in Jitscope's window, and returns. Python waits for the window before it exits."""
        open_window(self._subject.arguments, self._subject)

    def __repr__(self) -> str:
        summary = self.json["cluster"]["summary"]
        compiled = f"{summary['compiled_percent']} of the work"
        clustering = (f"Compiled as it stands: {compiled}." if summary["must_compile_units"] else
                      f"Auto-clustering would compile {compiled}, in {counted(summary['clusters'], 'cluster')}.")
        failure = " TensorFlow would fail." if self.json["cluster"]["would_fail"] else ""
        return "\n\n".join([self._verdict.headline, *self._verdict.details, clustering + failure])

    def _repr_html_(self) -> str:
        page = self._subject.scratch.path / "report.html"
        if not page.exists():
            ask("export", *self._subject.arguments, "-o", str(page))
        return (f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'
                '<details><summary>The graph and the whole report</summary>'
                '<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0; background: white" '
                f'srcdoc="{html.escape(page.read_text(encoding="utf-8"))}"></iframe></details>')


class Tuning:
    """Is it faster? These are measurements, in the TensorFlow that `json["python"]` has."""

    def __init__(self, subject: Subject, project: Path, json: Mapping[str, Any]) -> None:
        self._subject = subject
        #: A project file with the fastest set-up, for any command. It is removed with this object.
        self.project = project
        self.answer: str = json["answer"]
        self.uses_xla: bool = json["uses_xla"]
        self.step_ms: float = json["best"]["step_ms"]
        self.baseline_ms: float = json["baseline"]["step_ms"]
        #: What to change in the program, and how to run it.
        self.source_changes: list[str] = list(json["source_changes"])
        self.recipe: str = json["recipe"]
        self.json = json

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes the model with that set-up, as `jitscope export` does: a folder gets a SavedModel."""
        ask("export", str(self.project), "-o", os.fspath(path), *self._subject.opening)

    def open(self) -> None:
        """Shows it in Jitscope's window, and returns. Python waits for the window before it exits."""
        open_window([str(self.project), *self._subject.opening], self._subject)

    def __repr__(self) -> str:
        tried = [f"  {each['name']}: " + (each["reason"] if each["step_ms"] is None else f"{each['step_ms']:.3g} ms")
                 for each in self.json["candidates"]]
        return "\n".join(map(printable, [self.answer, *tried, *self.source_changes, f"Run it with {self.recipe}"]))


@dataclasses.dataclass(frozen=True)
class Culprit:
    node: str
    op: str
    # Rounding, or one of the ways in which the meaning changes.
    kind: str
    difference: str
    source: Source | None

    def __str__(self) -> str:
        return printable(f"{self.source or self.node}: {self.op} differs ({self.kind}). {self.difference}".strip())


class Bisection:
    """Is it the same? These are measurements, in the TensorFlow that `json["python"]` has."""

    def __init__(self, subject: Subject, json: Mapping[str, Any]) -> None:
        self._name = subject.name
        self.agrees: bool = json["agrees"]
        self.culprits = [Culprit(each["full_node"], each["op"], each["kind"], each["difference"], Source.of(each))
                         for each in json["culprits"]]
        self.json = json

    def __repr__(self) -> str:
        verdict = "XLA gives the same results for these inputs" if self.agrees else self.json["reason"]
        lines = [f"{self._name}: {verdict}", *map(str, self.culprits), f"Inputs: {self.json['inputs']}"]
        return "\n".join(map(printable, lines))
