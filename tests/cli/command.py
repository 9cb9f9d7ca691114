"""What the command-line tests share: a scratch folder, and ways to run vjit and CPython in it."""

import os
import signal
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

VJIT = os.path.abspath(os.environ.get("VJIT", Path(__file__).parents[2] / "build/vjit"))
CPYTHON = "/usr/bin/python3"
IS_SANITIZED = os.environ.get("VJIT_SANITIZE") == "1"
MODES = ("--jit=off", "--jit=on", "--jit=eager")
TIMEOUT_SECONDS = 120

# A job in the background inherits an ignored SIGINT, and would pass that on to every command that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name, source):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
        return name

    def run_command(self, *command, input="", env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {**os.environ, "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
        return subprocess.run(command, cwd=self.folder, input=input, encoding="utf-8", errors="backslashreplace",
                              env=environment, timeout=TIMEOUT_SECONDS, **options)

    def vjit(self, *arguments, **options):
        return self.run_command(VJIT, *arguments, **options)

    def start(self, *arguments, **options):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = self.enterContext(subprocess.Popen([VJIT, *arguments], cwd=self.folder, text=True, **options))
        self.addCleanup(process.kill)
        return process

    def assert_prints(self, expected, *arguments, **options):
        done = self.vjit(*arguments, **options)
        self.assertEqual((done.stdout, done.stderr, done.returncode), (expected, "", 0))

    def assert_fails(self, status, message, *arguments, **options):
        """Nothing ran, and the error says `message`."""
        done = self.vjit(*arguments, **options)
        self.assertEqual((done.stdout, done.returncode), ("", status), done.stderr[-1000:])
        self.assertIn(message, done.stderr)

    def assert_like_cpython(self, *arguments, flags=(), status=0, tidy=str, **options):
        """The same on both streams. `status` keeps a case from passing because it is broken for both."""
        expected = self.run_command(CPYTHON, *arguments, **options)
        done = self.vjit(*flags, *arguments, **options)
        self.assertEqual(expected.returncode, status, expected.stderr)
        self.assertEqual(done.stderr, tidy(expected.stderr or "") if done.stderr is not None else None)
        self.assertEqual(done.stdout, expected.stdout)
        self.assertEqual(done.returncode, status)
