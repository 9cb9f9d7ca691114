"""The ways to name a program, the flags, and the exit status."""

import json
import os
import signal
import subprocess

from command import VJIT, CommandTest

SHOW_SETTING = "import sys\nprint(sys.argv, sys.path[0], __name__, __package__, globals().get('__file__'))\n"
COUNTERS = {"loops", "bridges", "retraces", "aborts", "guard_exits", "invalidations", "code_bytes", "compile_seconds",
            "bytes_allocated"}


class ProgramTest(CommandTest):
    def test_script(self):
        self.assert_like_cpython(self.write("tools/show.vp", SHOW_SETTING), "one", "--help", "-c", "", "é")

    def test_script_through_a_link(self):
        os.symlink(self.write("tools/show.vp", SHOW_SETTING), self.folder / "link.vp")
        self.assert_like_cpython("link.vp")

    def test_script_named_like_a_flag(self):
        self.assert_like_cpython("--", self.write("-odd.vp", SHOW_SETTING), "one")

    def test_script_whose_name_is_not_utf8(self):
        self.assert_like_cpython(self.write("caf\udce9.vp", "import sys\nprint(ascii(sys.argv))"), "\udcff")

    def test_folder(self):
        self.write("app/__main__.py", SHOW_SETTING)
        self.assert_like_cpython("app", "one")

    def test_source_text(self):
        self.assert_like_cpython("-c", SHOW_SETTING, "--jit=off")
        self.assert_like_cpython("-c" + SHOW_SETTING)
        self.assert_like_cpython("-c", "")

    def test_module(self):
        self.write("show.py", SHOW_SETTING)
        self.write("app/__init__.py", "import sys\nprint(sys.argv)")
        self.write("app/__main__.py", SHOW_SETTING)
        self.write("app/part.py", "from . import other\n" + SHOW_SETTING)
        self.write("app/other.py", "print(__name__)")
        for name in ("show", "app", "app.part"):
            with self.subTest(name):
                self.assert_like_cpython("-m", name, "one")

    def test_standard_input(self):
        self.assert_like_cpython("-", "one", input=SHOW_SETTING)
        self.assert_like_cpython(input=SHOW_SETTING)
        self.assert_like_cpython(input="")

    def test_missing_program(self):
        self.write("empty/__init__.py", "")
        self.assert_fails(2, f"can't open file '{self.folder}/absent.vp': [Errno 2] No such file", "absent.vp")
        self.assert_fails(1, "No module named absent", "-m", "absent")
        self.assert_fails(1, "No module named empty", "-m", "empty")
        self.assert_fails(1, "can't find '__main__' module", "empty")

    def test_executable_script(self):
        os.chmod(self.folder / self.write("tool", f"#!{VJIT} --jit=off\nprint('ran')\n"), 0o755)
        self.assertEqual(self.run_command("./tool").stdout, "ran\n")


class FlagTest(CommandTest):
    def test_help_names_every_flag(self):
        done = self.vjit("--help")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        for flag in ("-c", "-m", "--version", "--jit=", "--jit-param=", "--jit-dump=", "--jit-stats=", "--stress=",
                     "--jit-report=", "--profile ", "--profile-folded=", "--jit-log", "--perf-map", "--gdb-frames"):
            self.assertIn(flag, done.stdout)

    def test_version(self):
        self.assertRegex(self.vjit("--version").stdout, r"^vjit \d+\.\d+\.\d+ ")

    def test_flags_repeat_and_combine(self):
        self.assert_prints("45\n", "--jit=off", "--jit=eager", "--stress=gc", "--stress=guards,gc",
                           "--jit-param=threshold=2,retrace_limit=0", "--jit-param=disable=heap,pure,trace_limit=500",
                           "--jit-param=bridge_threshold=1", "--jit-param=max_retrace_guards=9",
                           "-c", "print(sum(range(10)))")

    def test_bad_flags(self):
        for flag, message in {
            "--fast": "unknown flag --fast", "-x": "unknown flag -x", "--jit": "--jit needs a value",
            "--jit-stats": "--jit-stats needs a value", "--jit=fast": "unknown mode 'fast'; choose from on, off, eager",
            "--stress=gc,": "unknown kind ''", "--jit-dump=all": "unknown stage 'all'",
            "--jit-param=threshold": "expected NAME=VALUE", "--jit-param=speed=9": "unknown parameter 'speed'",
            "--jit-param=threshold=0": "threshold must be a whole number from 1",
            "--jit-param=threshold=1.5": "not '1.5'", "--jit-param=retrace_limit=-1": "from 0",
            "--jit-param=trace_limit=99999999999999999999": "must be a whole number",
            "--jit-param=disable=magic": "unknown pass 'magic'; choose from rewrite",
        }.items():
            with self.subTest(flag):
                self.assert_fails(2, message, flag, "-c", "print('ran')")
        self.assert_fails(2, "-c needs an argument", "-c")
        self.assert_fails(2, "-m needs an argument", "-m")

    def test_bytecode_dump_goes_to_standard_error(self):
        done = self.vjit("--jit-dump=bytecode", "-c", "def twice(x): return x + x\nprint(twice(2))")
        self.assertEqual(done.stdout, "4\n")
        self.assertIn("twice", done.stderr)

    def test_statistics_are_written_at_every_kind_of_exit(self):
        for source in ("pass", "raise SystemExit(3)", "1 / 0", "(", "raise KeyboardInterrupt", "import os; os._exit(4)"):
            for mode in ("--jit=on", "--jit=off"):
                with self.subTest(source, mode=mode):
                    self.write("counters.json", "stale " * 200)
                    self.vjit(mode, "--jit-stats=counters.json", "-c", source)
                    counters = json.loads((self.folder / "counters.json").read_text())
                    self.assertLessEqual(COUNTERS, set(counters))
                    self.assertGreater(counters["bytes_allocated"], 0)

    def test_statistics_time_the_collections(self):
        self.vjit("--jit-stats=counters.json", "-c", "import gc; gc.collect(); gc.collect()")
        counters = json.loads((self.folder / "counters.json").read_text())
        self.assertGreater(counters["longest_pause_seconds"], 0)
        self.assertGreater(counters["pause_seconds"], counters["longest_pause_seconds"])

    def test_unwritable_statistics_stop_the_run(self):
        self.assert_fails(2, "cannot write to 'absent/out.json'", "--jit-stats=absent/out.json", "-c", "print('ran')")

    def test_scripts_read_the_statistics(self):
        source = f"import vjit\nprint({COUNTERS} <= set(vjit.stats()), vjit.stats()['loops'])"
        self.assert_prints("True 0\n", "--jit=off", "-c", source)


class ExitTest(CommandTest):
    def test_statuses(self):
        for argument, status in {"": 0, "None": 0, "3": 3, "True": 1, "256": 0, "-1": 255, "'why'": 1, "[1]": 1,
                                 "2.5": 1, "2**80": 255}.items():
            with self.subTest(argument):
                self.assert_like_cpython("-c", f"import sys; print('out'); sys.exit({argument})", status=status)

    def test_exit_builtin_unwinds(self):
        self.assert_like_cpython("-c", "try: exit(5)\nfinally: print('unwound')", status=5)

    def test_uncaught_interrupt_kills_with_its_signal(self):
        self.assert_like_cpython("-c", "raise KeyboardInterrupt", status=-signal.SIGINT)

    def test_clean_up_runs_after_an_error(self):
        self.assert_like_cpython(self.write("main.vp", """\
            import atexit
            class Noisy:
                def __del__(self):
                    print("finalized")
            kept = Noisy()
            atexit.register(print, "second")
            atexit.register(print, "first", end="!\\n")
            raise ValueError
            """), status=1)

    def test_open_files_are_flushed(self):
        self.assert_prints("", "-c", "kept = open('kept', 'w'); kept.write('a'); open('dropped', 'wb').write(b'b')")
        self.assertEqual([(self.folder / name).read_text() for name in ("kept", "dropped")], ["a", "b"])

    def test_replaced_output_is_flushed(self):
        self.assert_like_cpython("-c", "import io, sys; sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print('é')")

    def test_lost_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = self.vjit("-c", "print(1)", stdout=full)
        self.assertEqual(done.returncode, 120)
        self.assertIn("No space left on device", done.stderr)

    def test_output_comes_before_the_error(self):
        done = self.vjit("-c", "import sys; print(1); print(2, file=sys.stderr); print(3); 1 / 0", stderr=subprocess.STDOUT)
        self.assertTrue(done.stdout.startswith("1\n2\n3\nTraceback"), done.stdout)
