"""The development tools must notice what they exist to notice."""

import contextlib
import io
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

import bench
import layering
import measure
import scripts
import testing


class LayeringTest(unittest.TestCase):
    def test_includes_may_point_down(self):
        self.assertIsNone(layering.broken_rule("jit/driver.cpp", "runtime/value.h"))
        self.assertIsNone(layering.broken_rule("cli/main.cpp", "vjit/vjit.h"))
        self.assertIsNone(layering.broken_rule("runtime/value.h", "sys/mman.h"))

    def test_includes_may_not_point_up(self):
        for included in ("jit/driver.h", "vjit/vjit.h", "../jit/driver.h", "tests/support.h"):
            self.assertIsNotNone(layering.broken_rule("interp/frame.h", included), included)

    def test_only_the_backend_sees_asmjit(self):
        self.assertIsNone(layering.broken_rule("jit/backend/emit.cpp", "asmjit/x86.h"))
        self.assertIsNotNone(layering.broken_rule("jit/driver.cpp", "asmjit/x86.h"))


class RunnerTest(unittest.TestCase):
    """The shell stands in for an engine, so each "program" here is a shell script that should print 42."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.printed = self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def program(self, text):
        (self.folder / "answer.out").write_text("42\n")
        (self.folder / "answer.vp").write_text(text)
        return self.folder / "answer.vp"

    def fault(self, text):
        return scripts.find_fault(Path("/bin/sh"), self.program(text), "")

    def test_script_needs_the_right_output_and_status(self):
        self.assertIsNone(self.fault("echo 42"))
        self.assertIn("+41", self.fault("echo 41"))
        self.assertIn("wrong output", self.fault("printf 42"))
        self.assertIn("exit status 3", self.fault("echo 42; exit 3"))

    def test_python_suite_is_counted(self):
        suite = self.folder / "sample_test.py"
        suite.write_text("import unittest\n"
                         "class Sample(unittest.TestCase):\n"
                         "    def test_good(self): pass\n"
                         "    def test_bad(self): self.fail()\n")
        outcome = testing.run_python_tests(suite)
        self.assertEqual((outcome.passed, outcome.failed), (1, 1))

    def test_suite_without_a_summary_fails(self):
        for binary in ("/bin/true", "/bin/false"):
            self.assertEqual(testing.run_cpp_tests(Path(binary), self.folder / "sample_test.cpp").failed, 1)

    def test_missing_peer_is_reported_but_is_no_failure(self):
        engines = {"vjit": ["/bin/sh"], "pypy": [str(self.folder / "absent")]}
        self.assertTrue(bench.compare_engines(engines, [self.program("echo 42")], runs=2))
        self.assertRegex(self.printed.getvalue(), r"\| answer +\| +\d\.\d+ \| missing \|")

    def test_wrong_benchmark_output_fails(self):
        self.assertFalse(bench.compare_engines({"vjit": ["/bin/sh"]}, [self.program("echo 41")], runs=1))
        self.assertRegex(self.printed.getvalue(), r"\| geometric mean \| failed \|")

    def test_peak_memory_is_the_childs_own(self):
        self.assertLess(measure.measure(["/bin/true"]).peak_mib, 4)
        self.assertGreater(measure.measure([sys.executable, "-c", "b'x' * (40 << 20)"]).peak_mib, 40)
