"""--time-limit, --memory-limit and --sandbox, against scripts that run away."""

import os
import resource
import subprocess
import textwrap
import unittest
from pathlib import Path

from command import IS_SANITIZED, VJIT, CommandTest
from runaways import ENDLESS, GREEDY

LIMITS = Path(__file__).parents[1] / "limits"
MODES = ("--jit=on",) if IS_SANITIZED else ("--jit=on", "--jit=off")
HANG_SECONDS = 120 if IS_SANITIZED else 10  # of CPU time
MOST_RESIDENT_MIB = 96
TIMED_OUT = "TimeLimitExceeded: the time limit was exceeded\n"


class LimitsTest(CommandTest):
    def run_limited(self, *arguments, address_space=None):
        """Gives the exit status and both streams, having checked the peak resident memory."""
        def confine():
            resource.setrlimit(resource.RLIMIT_CPU, (HANG_SECONDS, HANG_SECONDS))
            if address_space:
                resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))

        with open(self.folder / "out", "w+") as output, open(self.folder / "err", "w+") as errors:
            process = subprocess.Popen([VJIT, *arguments], stdin=subprocess.PIPE, stdout=output, stderr=errors,
                                       preexec_fn=confine)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            process.stdin.close()
        if not IS_SANITIZED and not address_space:
            self.assertLess(usage.ru_maxrss / 1024, MOST_RESIDENT_MIB)
        return process.returncode, (self.folder / "out").read_text(), (self.folder / "err").read_text()

    def test_scripts_that_must_be_stopped(self):
        for name in ("catastrophic_regex", "endless_builtin_sum", "endless_call_tree", "endless_catch_all",
                     "endless_compiled_loop", "huge_power", "list_growth"):
            for mode in MODES:
                with self.subTest(name, mode=mode):
                    status, output, errors = self.run_limited(mode, "--time-limit=1", "--memory-limit=64M",
                                                              LIMITS / "scripts" / f"{name}.vp")
                    self.assertNotIn("unreachable", output)
                    self.assertTrue(errors.startswith("Traceback"), errors)
                    if name == "list_growth" and status == 1:
                        self.assertIn("MemoryError: the memory limit", errors)
                    else:
                        self.assertEqual((status, errors.splitlines(True)[-1]), (124, TIMED_OUT))

    def test_scripts_that_must_finish(self):
        endings = {"deep_data_collect": "150000\n150000\ndone\n", "deep_data_print_compare": "done\n",
                   "huge_repeat": "Error\ndone 3\n", "recursion_through_builtins": "sort key RecursionError\ndone\n",
                   "unbounded_recursion": "RecursionError RecursionError\ndone 200\n"}
        for name, ending in endings.items():
            for mode in MODES:
                with self.subTest(name, mode=mode):
                    status, output, errors = self.run_limited(mode, "--memory-limit=64M",
                                                              LIMITS / "scripts" / f"{name}.vp")
                    self.assertEqual((status, errors, output[-len(ending):]), (0, "", ending))
                    self.assertNotIn("unreachable", output)

    def test_endless_scripts(self):
        for name, source in ENDLESS.items():
            for mode in MODES:
                with self.subTest(name, mode=mode):
                    status, output, errors = self.run_limited(mode, "--time-limit=0.15", "--memory-limit=64M",
                                                              "-c", source)
                    self.assertEqual((status, output, errors[-len(TIMED_OUT):]), (124, "", TIMED_OUT))

    def test_greedy_scripts_get_a_memory_error_and_recover(self):
        for name, source in GREEDY.items():
            script = (f"try:\n{textwrap.indent(source, '    ')}\nexcept MemoryError:\n"
                      "    x = None\n    print(len([[n] for n in range(20000)]))")
            for mode, limit in zip(MODES, ("8M" if IS_SANITIZED else "64M", "8M")):
                with self.subTest(name, mode=mode):
                    self.assertEqual(self.run_limited(mode, f"--memory-limit={limit}", "-c", script),
                                     (0, "20000\n", ""))

    def test_code_that_runs_on_the_way_out(self):
        spin = "def spin(*args):\n    while True: pass\n"
        for source in ("class C: __del__ = spin\nkept = [C() for _ in range(99)]",
                       "import atexit\nfor _ in range(99): atexit.register(spin)",
                       "class E(Exception): __str__ = spin\nraise E",
                       "import sys\nsys.excepthook = spin\n1 / 0",
                       "import sys\nclass C: write = flush = spin\nsys.stdout = sys.stderr = C()",
                       "class C: __str__ = spin\nraise SystemExit(C())",
                       "input()"):
            with self.subTest(source):
                status, _, errors = self.run_limited("--time-limit=0.15", "-c", spin + source)
                self.assertEqual((status, errors[-len(TIMED_OUT):]), (124, TIMED_OUT))

    def test_holes_in_the_heap_count(self):
        source = """if True:
            kept = []
            for size in range(1, 400, 8):
                kept += [(0,) * size for _ in range(4_000_000 // (size + 8))][::3000 // size]
            """
        status, _, errors = self.run_limited("--memory-limit=64M", "-c", source)
        self.assertEqual((status, errors.splitlines()[-1]), (1, "MemoryError"))

    @unittest.skipIf(IS_SANITIZED, "the sanitizers need far more address space")
    def test_a_limit_on_address_space(self):
        for name in ("append objects", "append", "linked tuples", "dict", "doubling str", "bytes", "long source"):
            script = f"try:\n{textwrap.indent(GREEDY[name], '    ')}\nexcept MemoryError: x = None; print('ok')"
            for mode in MODES:
                with self.subTest(name, mode=mode):
                    self.assertEqual(self.run_limited(mode, "-c", script, address_space=300 << 20), (0, "ok\n", ""))

    def test_text_that_is_given_up_owes_no_memory_error(self):
        source = """if True:
            for template in ("{0}{0}{1:bad}", "{0}{0}{2}"):
                try: template.format("x" * 5_000_000, 1)
                except (ValueError, IndexError, MemoryError): print("refused")
            """
        self.assertEqual(self.run_limited("--memory-limit=8M", "-c", source), (0, "refused\n" * 2, ""))

    def test_huge_ints(self):
        self.assert_prints("done\n", LIMITS / "huge_ints.vp")

    def test_a_sandbox_quotes_no_file_in_a_traceback(self):
        secret = self.folder / self.write("secret.txt", "hunter2\n")
        source = f"exec(compile('1 / 0', {str(secret)!r}, 'exec'))"
        self.assertIn("hunter2", self.vjit("-c", source).stderr)
        self.assertNotIn("hunter2", self.vjit("--sandbox", "-c", source).stderr)

    def test_a_sandbox_has_no_standard_input(self):
        self.assert_fails(1, "EOFError", "--sandbox", "-c", "print(input())", input="secret\n")
        self.assert_fails(1, "PermissionError", "--sandbox", "-c", "import os; print(os.read(0, 9))", input="secret\n")
