"""What the package tests share: an installed vjit, ways to build hosts, and the snippets of the embedding guide."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("VJIT", ROOT / "build/vjit")).resolve().parent
WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")


def snippets(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/embedding.md").read_text(), re.M | re.S)


def promised_output(snippet):
    return "".join(re.findall(r"// prints: (.*\n)", snippet))


def run(*command, cwd=None, env=None):
    """Gives the standard output of a command that must succeed."""
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout[-3000:]}\n{done.stderr[-5000:]}")
    return done.stdout


def build_project(source, build, *options):
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", *options)
    run("cmake", "--build", build, "--parallel", "2")
    return build


class ScratchTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class InstalledTest(ScratchTest):
    """`prefix` holds the package, which was installed somewhere else and then moved."""

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.first_prefix = folder / "first/place"
        run("cmake", "--install", BUILD, "--prefix", cls.first_prefix)
        cls.prefix = cls.first_prefix.rename(folder / "moved")
        cls.libraries = next(cls.prefix.rglob("libvjit.a")).parent
        cls.pkg_config_path = {"PKG_CONFIG_PATH": str(cls.libraries / "pkgconfig")}

    def flags(self, name):
        return [*run("pkg-config", "--cflags", "--libs", name, env=self.pkg_config_path).split(),
                f"-Wl,-rpath,{self.libraries}"]

    def build(self, source, *options):
        return build_project(source, self.folder / "build", f"-DCMAKE_PREFIX_PATH={self.prefix}", *options)
