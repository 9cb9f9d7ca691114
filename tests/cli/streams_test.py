"""Buffering, standard input, closed pipes and Ctrl-C."""

import os
import pty
import select
import signal
import time

from command import MODES, TIMEOUT_SECONDS, CommandTest

PRINT_THEN_WAIT = "import os; print('early'); os.write(2, b'waiting\\n'); os.read(0, 1)"


def has_data(file, seconds):
    return bool(select.select([file], [], [], seconds)[0])


class OutputTest(CommandTest):
    def test_a_pipe_is_buffered_unless_asked(self):
        for flags, is_visible in (((), False), (("-u",), True)):
            with self.subTest(flags):
                process = self.start(*flags, "-c", PRINT_THEN_WAIT)
                self.assertEqual(process.stderr.readline(), "waiting\n")
                self.assertEqual(has_data(process.stdout, 0), is_visible)
                self.assertEqual(process.communicate(timeout=TIMEOUT_SECONDS)[0], "early\n")

    def test_a_terminal_gets_each_line(self):
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        self.addCleanup(os.close, terminal)
        self.start("-c", PRINT_THEN_WAIT, stdout=terminal)
        self.assertTrue(has_data(controller, TIMEOUT_SECONDS))
        self.assertTrue(os.read(controller, 100).startswith(b"early"))

    def test_a_closed_pipe_ends_quietly(self):
        process = self.start("-c", "while True: print('more')")
        self.assertEqual(process.stdout.readline(), "more\n")
        process.stdout.close()
        self.assertEqual((process.wait(TIMEOUT_SECONDS), process.stderr.read()), (128 + signal.SIGPIPE, ""))

    def test_a_closed_pipe_can_be_caught(self):
        process = self.start("-c", "try:\n while True: print('more')\nexcept BrokenPipeError: raise SystemExit(7)")
        process.stdout.close()
        self.assertEqual((process.wait(TIMEOUT_SECONDS), process.stderr.read()), (7, ""))

    def test_text_and_bytes(self):
        self.assert_like_cpython("-u", self.write("main.vp", """\
            import sys
            print(sys.stdout.write("é€\\n"), sys.stdout.buffer.write(b"raw\\n"), sys.stdout.encoding, sys.stdout.name)
            sys.stdout.writelines(["a", "b\\n"])
            print("\\udc80", file=sys.stderr)
            sys.stdout.reconfigure(encoding="ascii", errors="replace")
            print("é")
            """))


class InputTest(CommandTest):
    def test_input(self):
        source = "print(ascii(input('name? ')), ascii(input()), input(3)); input('more? ')"
        self.assert_like_cpython("-c", source, input="Zoë\n\nlast", status=1)

    def test_reading_in_every_way(self):
        source = "import sys; print(input(), [sys.stdin.readline(), next(sys.stdin), sys.stdin.read(2), *sys.stdin])"
        self.assert_like_cpython("-c", source, input="".join(f"línea {number}\r\n" for number in range(3000)))
        self.assert_like_cpython("-c", "import sys; print(sys.stdin.buffer.read().split(), sys.stdin.name)", input="1 2")

    def test_a_prompt_shows_before_the_wait(self):
        process = self.start("-c", "print(input('name?\\n').upper())")
        self.assertEqual(process.stdout.readline(), "name?\n")
        self.assertEqual(process.communicate("ada\n", TIMEOUT_SECONDS)[0], "ADA\n")


class InterruptTest(CommandTest):
    def interrupt(self, mode, source):
        process = self.start(mode, "-c", source)
        self.assertEqual(process.stdout.readline(), "ready\n")
        time.sleep(0.1)  # Long enough for a loop to be compiled.
        process.send_signal(signal.SIGINT)
        return process.wait(TIMEOUT_SECONDS), process.stdout.read(), process.stderr.read()

    def test_whatever_it_is_doing(self):
        for work in ("while True: pass", "n = 0\nwhile True: n = (n + 1) & 255",
                     "def f(n): return n and f(n - 1) + f(n - 1)\nf(99)", "sum(range(10**15))",
                     "-1 in iter(int, 1)", "import time; time.sleep(1000)", "input()"):
            for mode in MODES:
                with self.subTest(work, mode=mode):
                    status, _, errors = self.interrupt(mode, "print('ready', flush=True)\n" + work)
                    self.assertEqual(status, -signal.SIGINT)
                    self.assertRegex(errors, r"(?s)^Traceback.*\nKeyboardInterrupt\n$")

    def test_caught_in_a_hot_loop(self):
        source = ("def spin():\n a = b = 0\n try:\n  print('ready', flush=True)\n  while True: a, b = a + 1, b + 2\n"
                  " except KeyboardInterrupt: print(b == 2 * a > 0)\nspin()")
        for mode in MODES:
            with self.subTest(mode):
                self.assertEqual(self.interrupt(mode, source), (0, "True\n", ""))
