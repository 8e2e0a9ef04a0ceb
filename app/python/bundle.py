"""bundle.py PREFIX COMPILER FOLDER: adds all that FOLDER/bin/jitscope needs from a conda environment, with licences.

auditwheel cannot do this. It never bundles libstdc++ or the libraries of X11 and GLib, and conda-forge's Qt needs a
later libstdc++ than systems with glibc 2.28 have. Nor can it see Qt's plugins or LLVM, which are loaded by name.
"""
from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
NEWEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(libc|libm|libdl|librt|libpthread|libutil|libresolv|ld-linux-x86-64)\.so\.\d")
PLUGINS = ("platforms/libqxcb.so", "platforms/libqwayland.so", "platforms/libqoffscreen.so",
           "wayland-shell-integration/libxdg-shell.so", "wayland-decoration-client/libbradient.so",
           "platforminputcontexts/libcomposeplatforminputcontextplugin.so")
FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf")
# Their code is in the program, or in our build of LLVM, and not in a file of theirs.
COMPILED_IN = ("llvmdev", "cli11", "eigen", "nlohmann_json")
FROM_DEBIAN = {"farmhash": "libfarmhash-dev", "dejavu-fonts": "fonts-dejavu-core"}
# conda-forge's packages of these come without their texts.
TEXT_FROM_DEBIAN = {"libfreetype6": "libfreetype6", **dict.fromkeys(("libgcc", "libgomp", "libstdcxx"), "libstdc++6")}


def copy_debians_text(package: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    shutil.copyfile(Path("/usr/share/doc", package, "copyright"), folder / "copyright")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Bundle:
    def __init__(self, prefix: Path, compiler: str, folder: Path) -> None:
        self.prefix, self.compiler, self.folder = prefix, compiler, folder
        self.packages: dict[str, Any] = {
            record["name"]: record
            for record in (json.loads(path.read_text()) for path in (prefix / "conda-meta").glob("*.json"))}
        self.owners = {file: name for name, record in self.packages.items() for file in record["files"]}
        self.used = set(COMPILED_IN)
        self.binaries: list[Path] = []

    def tool(self, name: str) -> str:
        return self.compiler.replace("g++", name)

    def copy(self, source: Path, name: str) -> Path:
        target = self.folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        self.used.add(self.owners[str(source.resolve().relative_to(self.prefix.resolve()))])
        return Path(shutil.copyfile(source, target))

    def adopt(self, binary: Path) -> None:
        """Brings in what it links, and has it look for that in the bundle before LD_LIBRARY_PATH."""
        self.binaries.append(binary)
        output_of(self.tool("strip"), "--strip-unneeded", binary)
        way_up = "../" * (len(binary.relative_to(self.folder).parts) - 1)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{way_up}lib", binary)
        for name in output_of("patchelf", "--print-needed", binary).split():
            if not GLIBC.fullmatch(name) and not (self.folder / "lib" / name).exists():
                self.adopt(self.copy(self.prefix / "lib" / name, f"lib/{name}"))

    def add_llvm(self) -> None:
        """All of LLVM would be over half of the wheel, so this links only what the functions that we name need."""
        program = (self.folder / "bin" / "jitscope").read_bytes()
        archives = output_of("llvm-config", "--link-static", "--libfiles", "orcjit", "native", "passes").split()
        defined = re.findall(r" T (LLVM\w+)$", output_of(self.tool("nm"), "--quiet", "-g", *archives), re.MULTILINE)
        named = sorted({name for name in defined if f"{name}\0".encode() in program})
        library = self.folder / "lib" / "libjitscope_llvm.so"
        library.parent.mkdir(exist_ok=True)
        exported = library.with_suffix(".map")
        exported.write_text(f"{{ global: {'; '.join(named)}; local: *; }};")
        output_of(self.compiler, "-shared", "-o", library, *(f"-Wl,--undefined={name}" for name in named), *archives,
                  f"-Wl,--version-script={exported},--gc-sections,--as-needed,--no-undefined",
                  f"-L{self.prefix}/lib", "-lz", "-lzstd", "-ldl", "-lrt", "-pthread")
        exported.unlink()
        self.adopt(library)

    def add_window_files(self) -> None:
        for plugin in PLUGINS:
            self.adopt(self.copy(self.prefix / "lib/qt6/plugins" / plugin, f"plugins/{plugin}"))
        (self.folder / "bin" / "qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = plugins\n")
        # Without these, dead keys would type nothing.
        for name in ("compose.dir", "locale.alias", "en_US.UTF-8/Compose"):
            self.copy(self.prefix / "share/X11/locale" / name, f"share/X11/locale/{name}")
        fonts = self.folder / "share" / "fonts"
        fonts.mkdir(parents=True)
        for font in (PACKAGE / "fonts.conf", *(Path("/usr/share/fonts/truetype/dejavu", name) for name in FONTS)):
            shutil.copyfile(font, fonts / font.name)

    def check_glibc(self) -> None:
        for binary in self.binaries:
            versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", output_of(self.tool("readelf"), "-V", binary))
            if (newest := max(((int(major), int(minor)) for major, minor in versions), default=(0, 0))) > NEWEST_GLIBC:
                sys.exit(f"{binary.name} needs glibc {newest[0]}.{newest[1]}")

    def add_notices(self) -> None:
        notices = self.folder.parent / "licenses"
        lines = ["This package holds the following work of others. The folder of each name has its licence.",
                 "The shared libraries are in _program_files/lib, where they can be replaced. Only their search paths",
                 "and symbol tables differ from conda-forge's builds, whose recipes name their sources.", ""]
        for name in sorted(self.used):
            record = self.packages[name]
            if name in TEXT_FROM_DEBIAN:
                copy_debians_text(TEXT_FROM_DEBIAN[name], notices / name)
            else:
                shutil.copytree(Path(record["extracted_package_dir"], "info", "licenses"), notices / name)
            lines.append(f"{name} {record['version']} (conda-forge, build {record['build']}): {record['license']}")
        for name, package in FROM_DEBIAN.items():
            copy_debians_text(package, notices / name)
            lines.append(f"{name} (Debian's {package})")
        # Debian's texts, and the LGPL, only refer to these.
        for name in ("GPL-2", "GPL-3"):
            shutil.copyfile(Path("/usr/share/common-licenses", name), notices / name)
        (notices / "NOTICES.txt").write_text("\n".join(lines) + "\n")


def main() -> None:
    bundle = Bundle(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    bundle.adopt(bundle.folder / "bin" / "jitscope")
    bundle.add_llvm()
    bundle.add_window_files()
    bundle.check_glibc()
    bundle.add_notices()


if __name__ == "__main__":
    main()
