"""--time-limit, --memory-limit and --sandbox."""

import unittest

from command import MODES, CommandTest


class LimitFlagsTest(CommandTest):
    def test_time_limit_exits_124_with_a_traceback(self):
        self.write("spin.vp", """
            def spin():
                while True:
                    try:
                        pass
                    except BaseException:
                        pass
            log = open("log.txt", "w")
            log.write("kept")
            print("started")
            spin()
        """)
        for mode in MODES:
            done = self.vjit(mode, "--time-limit=0.5", "spin.vp")
            self.assertEqual((done.stdout, done.returncode), ("started\n", 124))
            self.assertRegex(done.stderr, r"(?s)^Traceback .* in spin\n.*time limit was exceeded\n$")
            self.assertEqual((self.folder / "log.txt").read_text(), "kept")

    def test_time_limit_covers_what_runs_at_exit(self):
        spin = "def spin(*_):\n    while True: pass\n"
        for ending in ("import atexit; atexit.register(spin)", "last = type('Last', (), {'__del__': spin})()",
                       "import sys; sys.excepthook = spin; 1 / 0"):
            self.assert_fails(124, "time limit was exceeded", "--time-limit=0.2", "-c", spin + ending)

    def test_a_program_within_its_limits_is_unaffected(self):
        self.assert_prints("1000000\n", "--time-limit=100", "--memory-limit=0.5g", "-c", "print(len(bytes(10**6)))")

    def test_memory_limit_raises(self):
        for size in ("16M", "16384K", "16777216"):
            self.assert_fails(1, "MemoryError", f"--memory-limit={size}", "-c", "bytes(17 << 20)")

    def test_sandbox(self):
        self.write("neighbour.vp", "")
        self.write("main.vp", "import math, os; print(math.floor(1.5), len(os.environ))")
        self.assert_prints("1 0\n", "--sandbox", "main.vp")
        self.assert_fails(1, "PermissionError", "--sandbox", "-c", "open('main.vp')")
        self.assert_fails(1, "ModuleNotFoundError", "--sandbox", "-c", "import neighbour")

    def test_bad_values(self):
        for value in ("0", "-1", "soon", "1s", "nan", "inf"):
            self.assert_fails(2, "positive number of seconds", f"--time-limit={value}", "-c", "")
        for value in ("0", "-1M", "M", "64X", "64MM", "1e30"):
            self.assert_fails(2, "expected a size", f"--memory-limit={value}", "-c", "")
        self.assert_fails(2, "needs a value", "--time-limit", "1")
        self.assert_fails(2, "takes no value", "--sandbox=yes", "-c", "")


if __name__ == "__main__":
    unittest.main()
