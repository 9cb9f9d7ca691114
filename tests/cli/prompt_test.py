"""The interactive prompt, on a pipe beside CPython's and through a pseudo-terminal."""

import os
import pty
import re
import select
import signal
import textwrap
import time

from command import CPYTHON, TIMEOUT_SECONDS, VJIT, CommandTest


class PipedPromptTest(CommandTest):
    def check(self, typed, *arguments, status=0):
        typed = textwrap.dedent(typed)
        expected = self.run_command(CPYTHON, "-q", "-i", *arguments, input=typed)
        done = self.vjit("-i", *arguments, input=typed)
        self.assertEqual(expected.returncode, status)
        self.assertEqual((done.stdout, done.stderr, done.returncode), (expected.stdout, expected.stderr, status))

    def test_echo_and_underscore(self):
        self.check("1 + 2\n_ * 2\nNone\n_\n'é'\nx = 5; x; x + 1\n\n# a comment\n   \nprint(x)\n")

    def test_statements_of_several_lines(self):
        self.check('''\
            def double(x):
                return 2 * x

            for number in range(2): double(number)

            if False:
                1
            else:
                2

            [1,

             2]
            """a

            b"""
            1 + \\
            2
            @staticmethod
            def decorated(): pass

            class Last: print("ended by the end of the input")
            ''')

    def test_errors_do_not_end_it(self):
        self.check("1 / 0\nimport sys; sys.last_type\nlenn([])\n1 +\nif True:\n1\n'still here'\n")

    def test_an_empty_line_ends_an_unfinished_block(self):
        done = self.vjit("-i", input="if True:\n\ntry: pass\n\n'still here'\n")
        self.assertEqual(done.stdout, "'still here'\n")
        self.assertRegex(done.stderr, "(?s)IndentationError: expected an indented block.*SyntaxError: expected 'except'")

    def test_prompts_can_be_changed(self):
        self.check("import sys; sys.ps1 = 'in: '; sys.ps2 = 7\n(\n)\n")

    def test_it_follows_a_program(self):
        self.write("main.vp", "import atexit\natexit.register(print, 'bye')\nanswer = 42\n1 / 0\n")
        self.check("answer\n", "main.vp")
        self.check("answer\n", "-c", "answer = 1")

    def test_exit(self):
        self.check("print('before')\nraise SystemExit(3)\nprint('after')\n", status=3)

    def test_a_bare_exit_says_how_to_leave(self):
        self.check("exit\nquit\nquit(4)\n", status=4)

    def test_the_time_limit_is_for_each_statement(self):
        done = self.vjit("--time-limit=0.5", "-i", input="while True: pass\n\n6 * 7\n")
        self.assertEqual((done.stdout, done.returncode), ("42\n", 0))
        self.assertIn("time limit", done.stderr)


class TerminalTest(CommandTest):
    def open_terminal(self, *arguments, command=(VJIT,), **variables):
        environment = {"HOME": str(self.folder), "TERM": "xterm", "LANG": "C.UTF-8", **variables}
        self.child, self.terminal = pty.fork()
        if self.child == 0:
            os.execve(command[0], [*command, *arguments], environment)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(self.end_child, self.child)
        self.screen = ""

    def end_child(self, child):
        try:
            if os.waitpid(child, os.WNOHANG)[0] == 0:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        except ChildProcessError:
            pass

    def expect(self, pattern):
        while not (found := re.search(pattern, self.screen, re.DOTALL)):
            self.assertTrue(select.select([self.terminal], [], [], TIMEOUT_SECONDS)[0], self.screen)
            self.screen += os.read(self.terminal, 4096).decode(errors="replace")
        self.screen = self.screen[found.end():]

    def type(self, keys, then):
        os.write(self.terminal, keys.encode())
        self.expect(then)

    def leave(self):
        os.write(self.terminal, b"\x04")
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (ending := os.waitpid(self.child, os.WNOHANG))[0] == 0:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        self.assertEqual(os.waitstatus_to_exitcode(ending[1]), 0)

    def test_editing_completion_and_history(self):
        self.open_terminal()
        self.expect(r"vjit \d.*>>> ")
        self.type("remarkable = 'é' * 2\r", r"\n>>> ")
        self.type("remark\t.upp\t()\r", r"'ÉÉ'\s+>>> ")
        self.type("remarkable.is\t", r"remarkable\.isalnum.*remarkable\.isupper.*>>> remarkable\.is")
        self.type("\x15if True:\r", r"\.\.\. ")
        self.type("\t40 + 2\r", r"\n\.\.\. ")
        self.type("\r", r"42\s+>>> ")
        self.type("6 * 9\r", r"54\s+>>> ")
        self.leave()

        self.open_terminal()
        self.expect(">>> ")
        self.type("\x1b[A\r", r"54\s+>>> ")
        self.leave()

    def test_ctrl_c_drops_the_line_or_stops_the_statement(self):
        self.open_terminal()
        self.expect(">>> ")
        self.type("[1,\r", r"\.\.\. ")
        self.type("half", "half")
        self.type("\x03", r"KeyboardInterrupt\s+>>> ")
        self.type("print('run' + 'ning') or all(iter(object, 0))\r", "running")
        self.type("\x03", r"Traceback.*KeyboardInterrupt.*>>> ")
        self.type("'al' + 'ive'\r", r"'alive'\s+>>> ")
        self.leave()

    def test_ctrl_c_is_noticed_however_soon_it_follows_a_key(self):
        self.open_terminal()
        self.expect(">>> ")
        for _ in range(200):
            self.type("x", "x")
            self.type("\x03", r"KeyboardInterrupt\s+>>> ")
        self.leave()

    def test_ctrl_c_is_noticed_however_soon_it_follows_a_plain_prompt(self):
        self.open_terminal("-i", command=("/bin/sh", "-c", 'exec "$0" "$@" >/dev/null', VJIT))
        self.expect(">>> ")
        for _ in range(200):
            self.type("\x03", r"KeyboardInterrupt\s+>>> ")
        self.leave()

    def test_ctrl_d_can_be_typed_ahead(self):
        self.open_terminal()
        self.expect(">>> ")
        self.type("import time; print('sleep' + 'ing'); time.sleep(0.3)\r", "sleeping")
        self.leave()

    def test_tracebacks_are_coloured_unless_that_is_refused(self):
        self.open_terminal("-c", "1 / 0")
        self.expect(r"\x1b\[[\d;]+mZeroDivisionError\x1b\[0m")
        self.open_terminal("-c", "1 / 0", NO_COLOR="1")
        self.expect(r"\ATraceback[^\x1b]*ZeroDivisionError: division by zero")
