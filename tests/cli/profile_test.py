"""--profile, --profile-folded and --jit-log, and the names that perf and gdb get."""

import re
import shutil
import unittest
from collections import Counter
from pathlib import Path

from command import IS_SANITIZED, MODES, VJIT, CommandTest
from profiled import busy, line_of

# One line of the loop takes far longer than those around it, and is two inlined calls deep.
INLINED = busy("""
    import math

    def slow(x):
        return math.sqrt(math.sqrt(math.sqrt(math.sqrt(x + 2.0))))  # here

    def middle(x):
        return slow(x)

    def work():
        x, count = 1.0, 0
        for i in range(300_000):
            count += 1
            x = middle(x)
            count += 2
        return x, count
    """)


class ProfileTest(CommandTest):
    def stacks(self, source, *flags):
        """The share of the time for each stack."""
        self.assert_prints("", "--profile-folded=stacks.txt", *flags, self.write("main.vp", source))
        rows = [line.rsplit(" ", 1) for line in (self.folder / "stacks.txt").read_text().splitlines()]
        whole = sum(int(count) for _, count in rows)
        return Counter({stack: int(count) / whole for stack, count in rows})

    def share(self, stacks, pattern):
        return sum(share for stack, share in stacks.items() if re.search(pattern, stack))

    def split(self, source, *flags):
        table = self.vjit("--profile", *flags, self.write("main.vp", source)).stderr
        return {name: float(share) for share, name in re.findall(r"(?m)^ +([\d.]+)%  ([a-z ]+)$", table)}

    def test_lines_inside_a_compiled_loop_and_its_inlined_calls(self):
        stack, share = self.stacks(INLINED).most_common(1)[0]
        self.assertRegex(stack,
                         r"^<module> \(main.vp:\d+\);work \(main.vp:13\);middle \(main.vp:7\);slow \(main.vp:4\)$")
        self.assertGreater(share, 0.6)

    def test_table(self):
        done = self.vjit("--profile", self.write("main.vp", INLINED))
        self.assertEqual((done.stdout, done.returncode), ("", 0))
        self.assertRegex(done.stderr, r"function\n.*main.vp:3 +slow\n")
        self.assertRegex(done.stderr, r"line\n.*main.vp:4 +return math.sqrt")

    def test_calls_between_compiled_functions(self):
        stacks = self.stacks(busy("""
            def down(depth):
                if depth == 0:
                    return leaf()
                return down(depth - 1) + 1

            def leaf():
                return len(repr(7 ** 5000 % 10 ** 900))

            def work():
                for _ in range(100):
                    down(9)
            """))
        whole_stack = (r"^<module> [^;]*;work \(main.vp:11\)"
                       r"(;down \(main.vp:4\)){9};down \(main.vp:3\);leaf \(main.vp:7\)")
        self.assertGreater(self.share(stacks, whole_stack), 0.7, stacks)

    def test_builtins_are_charged_to_their_line_and_hidden(self):
        source = busy("""
            numbers = [i * 7919 % 10007 for i in range(3000)]

            def work():
                for i in range(50):
                    i += 1
                    sum(sorted(numbers))  # here
                    i += 2
            """)
        for mode in MODES:
            with self.subTest(mode):
                stacks = self.stacks(source, mode)
                self.assertGreater(self.share(stacks, rf"work \(main.vp:{line_of(source)}\)(;\[\w+\])?$"), 0.8, stacks)
                self.assertEqual(self.share(stacks, "<builtin>"), 0)

    def test_callbacks_from_builtins(self):
        stacks = self.stacks(busy("""
            import re

            def replace(match):
                return str(7 ** 3000 % 10 ** 700)

            def work():
                for _ in range(30):
                    re.sub("a", replace, "aaaa")
            """))
        self.assertGreater(self.share(stacks, r"^<module> [^;]*;work \(main.vp:8\);.*replace \(main.vp:4\)"),
                         0.6, stacks)

    def test_time_is_split(self):
        self.assertGreater(self.split(INLINED)["compiled code"], 70)
        self.assertGreater(self.split(INLINED, "--jit=off")["interpreter"], 90)
        collecting = busy("import gc\nkept = [[i] for i in range(50_000)]\nwork = gc.collect")
        self.assertGreater(self.split(collecting)["collector"], 50)
        compiling = busy("def work(): exec('t = 0\\nfor i in range(6): t += i * i % 7', {})")
        self.assertGreater(self.split(compiling, "--jit=eager")["compiler"], 20)

    def test_code_that_dies_and_stacks_that_are_deep(self):
        stacks = self.stacks(busy("""
            def down(depth):
                return down(depth - 1) if depth else exec("def gone():\\n for i in range(50_000): i * i\\ngone()", {})

            def work():
                down(700)
            """), "--stress=gc")
        self.assertGreater(self.share(stacks, r"^\[outer calls\];down .*;gone \(<string>:2\)"), 0, stacks)

    def test_sleep_is_neither_cut_short_nor_counted(self):
        source = "import time\nstart = time.monotonic()\ntime.sleep(0.3)\nprint(time.monotonic() - start >= 0.3)"
        done = self.vjit("--profile", "-c", source)
        self.assertEqual(done.stdout, "True\n")
        self.assertNotRegex(done.stderr, r"Profile: [3-9]\d\d ms")

    def test_every_ending_gives_the_profile(self):
        for ending, status in (("1 / 0", 1), ("raise SystemExit(3)", 3), ("import os; os._exit(4)", 4)):
            done = self.vjit("--profile", "--jit-report=out.html", "-c", busy("def work(): pass", 0.05) + ending)
            self.assertEqual(done.returncode, status)
            self.assertRegex(done.stderr, r"Profile: \d+ ms")
            self.assertIn("</html>", (self.folder / "out.html").read_text())

    def test_control_characters_do_not_reach_the_terminal(self):
        name = self.write("a\x1b[2J;\nb.vp", busy("def work(): return sum(range(9999))  # \x1b[31m", 0.1))
        done = self.vjit("--profile", "--jit-log", "--profile-folded=stacks.txt", name)
        self.assertIn("a\ufffd[2J;\ufffdb.vp:1", done.stderr)
        self.assertNotIn("\x1b", done.stderr)
        self.assertIn("work (a\ufffd[2J,\ufffdb.vp:1)", (self.folder / "stacks.txt").read_text())

    def test_bad_flags_and_paths_are_refused_before_the_script_runs(self):
        script = self.write("main.vp", "print('ran')")
        for flag in ("--jit-report", "--profile-folded", "--jit-stats"):
            self.assert_fails(2, f"{flag}: cannot write to 'no/out': No such file", f"{flag}=no/out", script)
            self.assert_fails(2, f"{flag}: cannot write to '.': Is a directory", f"{flag}=.", script)
            self.assert_fails(2, "it is the script", f"{flag}=./main.vp", script)
            self.assert_fails(2, f"{flag} needs a value", flag, script)
        for flag in ("--profile-folded", "--jit-stats"):
            self.assert_fails(2, "--jit-report writes there", "--jit-report=out", f"{flag}=out", script)
        self.assert_fails(2, "--profile takes no value", "--profile=out", script)
        self.assert_prints("ran\n", script)

    def test_a_full_disk_is_an_error(self):
        for flag in ("--jit-report", "--jit-stats"):
            self.assert_fails(1, "cannot write to '/dev/full': No space left", f"{flag}=/dev/full", "-c", "pass")

    def test_log(self):
        log = self.vjit("--jit-log", self.write("main.vp", """\
            limit = 900
            def count():
                total = 0
                for i in range(1000):
                    if i > limit:
                        print(end="")
                return total
            count()
            limit = 5
            class Rule: pass
            for i in range(200):
                rule = Rule()
                Rule.apply = lambda self: i
            """)).stderr
        self.assertRegex(log,
                         r"(?m)^\[jit\] trace #1: loop at main.vp:4 in count: \d+ operations, \d+ bytes; peeled")
        self.assertRegex(log, r"(?m)^\[jit\] trace #2: bridge at main.vp:6 in count, from guard_\w+ in #1: ")
        self.assertRegex(log,
                         r"(?m)^\[jit\] invalidation: limit was assigned at main.vp:9 in <module>; discarded #1 #2")
        self.assertRegex(log,
                         r"(?m)^\[jit\] abort: trace from main.vp:11 .*, at main.vp:1\d .*: the class Rule changed")


class NativeToolTest(CommandTest):
    WITH_PID = "import os\nprint(os.getpid())\n" + INLINED

    def map_of(self, output):
        path = Path(f"/tmp/perf-{int(output.split()[0])}.map")
        self.addCleanup(path.unlink)
        return path.read_text()

    def test_perf_map(self):
        text = self.map_of(self.vjit("--perf-map", self.write("main.vp", self.WITH_PID)).stdout)
        self.assertRegex(text, r"\A([0-9a-f]+ [0-9a-f]+ .+\n)+\Z")
        self.assertRegex(text, r"(?m) work \[loop #\d+\] main.vp:13$")

    @unittest.skipUnless(shutil.which("perf"), "needs perf")
    def test_perf_names_the_loop(self):
        record = ("perf", "record", "--quiet", "--no-buildid-cache", "--event=cpu-clock:u", "--output=perf.data")
        if self.run_command(*record, "true").returncode != 0:
            self.skipTest("perf may not sample here")
        self.map_of(self.run_command(*record, VJIT, "--perf-map", self.write("main.vp", self.WITH_PID)).stdout)
        report = self.run_command("perf", "report", "--input=perf.data", "--stdio", "--quiet", "--sort=symbol").stdout
        self.assertRegex(report.strip().splitlines()[0], r"work \[loop #\d+\] main.vp:13")

    @unittest.skipIf(IS_SANITIZED or not shutil.which("gdb"), "needs gdb, under which the leak checker cannot run")
    def test_gdb_names_compiled_frames_and_unwinds_through_them(self):
        script = self.write("main.vp", """\
            import os
            def down(depth, pid):
                if depth == 0:
                    return pid()
                return down(depth - 1, pid) + down(0, int)
            def run():
                for i in range(3000):
                    down(6, os.getpid)
            run()
            """)
        commands = ("set breakpoint pending on", "break getpid", "ignore 1 2500", "run", "backtrace")
        done = self.run_command("gdb", "-nx", "-batch", "-iex=set debuginfod enabled off",
                                *(f"-ex={command}" for command in commands), "--args", VJIT, "--gdb-frames", script)
        if "ptrace" in done.stderr:
            self.skipTest("gdb may not trace processes here")
        frames = "\n".join(re.findall(r"(?m)^#\d+ .*", done.stdout))
        places = re.findall(r"(?m) (\w+)(?: \[\w+ #\d+\])? \(\) at \S*main.vp:(\d+)$", frames)
        self.assertEqual(places, [("down", "4"), *[("down", "5")] * 6, ("run", "8")], frames)
        self.assertRegex(frames, r"(?s) run \[loop #\d+\] .* vjit_stub_enter .* main \(")
        self.assertNotIn("??", frames)
