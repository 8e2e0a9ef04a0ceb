#!/usr/bin/env python3
"""Checks that includes point down the layers and form no circle, that each heavy library stays in its home, and that
no two types have one name.

The order of the layers is that in engine/CMakeLists.txt and ui/CMakeLists.txt.
"""
import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TYPE_DEFINITION = r"(?:template <.*> )?(?:struct|class|enum class|enum|union) ([\w:]+)(?: final)?(?: :[^;]*)? \{"
HOMES = {
    r"Q[A-Z]|Qt|q[a-z]+\.h": ("ui/", "app/window/"),
    r"google/protobuf|.*\.pb\.h": ("engine/formats/",),
    r"oneapi/|dnnl": ("engine/kernels/",),
    r"(unsupported/)?Eigen/": ("engine/kernels/eigen/",),
    r"llvm": ("engine/jit/",),
    r"CLI/": ("app/command.cpp",),
}


def layers_from_the_bottom() -> list[str]:
    layers = []
    for top in ("engine", "ui"):
        names = re.findall(r"foreach\(layer IN ITEMS ([^)]+)\)", (ROOT / top / "CMakeLists.txt").read_text())[0]
        layers += [f"{top}/{name}/" for name in names.split()]
    return [*layers, "app/"]


def height(path: str, layers: list[str]) -> int | None:
    return next((index for index, layer in enumerate(layers) if path.startswith(layer)), None)


def includes(path: str) -> list[str]:
    return re.findall(r'^#include ["<]([^">]+)[">]', (ROOT / path).read_text(), re.MULTILINE)


def circles(sources: list[str]) -> list[str]:
    """Among the subfolders of the layers. A layer's own files, which join its subfolders, count one by one."""
    def part(path: str) -> str:
        return "/".join(path.split("/")[:3]) if path.count("/") > 2 else path

    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source in sources:
        order.add(part(source), *{part(header) for header in includes(source)} - {part(source)})
    try:
        order.prepare()
    except graphlib.CycleError as error:
        return [f"a circle of includes: {' <- '.join(error.args[1])}"]
    return []


def violations(path: str, layers: list[str]) -> list[str]:
    own = height(path, layers)
    if own is None:
        return [f"{path}: is in no layer"]
    found = []
    for header in includes(path):
        if header.startswith(("tests/", "../")) or (height(header, layers) or 0) > own:
            found.append(f"{path}: includes {header}, which is not below it")
        for library, homes in HOMES.items():
            if re.match(library, header) and not path.startswith(homes):
                found.append(f"{path}: includes {header}, which belongs in {' or '.join(homes)}")
    return found


def namesakes(sources: list[str]) -> list[str]:
    """The linker would take the code of one type, such as that of its std::vector, for the other without a word."""
    homes: dict[str, list[str]] = {}
    for source in sources:
        spaces: list[str] = []
        for line in (ROOT / source).read_text().splitlines():
            if opened := re.fullmatch(r"namespace ([\w:]*) ?\{", line):
                spaces.append(opened[1])
            elif line.startswith("} // namespace"):
                spaces = spaces[:-1]
            elif all(spaces) and (defined := re.match(TYPE_DEFINITION, line)):
                homes.setdefault("::".join([*spaces, defined[1]]), []).append(source)
    return [f"{name} is defined in {' and '.join(files)}" for name, files in homes.items() if len(files) > 1]


def main() -> int:
    layers = layers_from_the_bottom()
    sources = [path.relative_to(ROOT).as_posix() for top in ("engine", "ui", "app")
               for path in sorted((ROOT / top).rglob("*")) if path.suffix in (".cpp", ".h")]
    found = [line for source in sources for line in violations(source, layers)] + circles(sources)
    found += namesakes(sources)
    print("\n".join([*found, f"layers: {len(found)} faults in {len(sources)} files"]))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
