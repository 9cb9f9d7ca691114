"""The development tools must notice what they exist to notice."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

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

    def test_peak_memory_is_the_childs_own(self):
        self.assertLess(measure.measure(["/bin/true"]).peak_mib, 4)
        self.assertGreater(measure.measure([sys.executable, "-c", "b'x' * (40 << 20)"]).peak_mib, 40)
