"""What an uncaught exception prints."""

from command import MODES, CommandTest


class TracebackTest(CommandTest):
    def check(self, source, status=1):
        self.write("main.vp", source)
        for mode in MODES:
            with self.subTest(mode):
                self.assert_like_cpython("main.vp", flags=[mode], status=status)

    def test_frames_of_every_kind(self):
        self.write("helper.py", "def invert(x):\n    return 1 / x\n")
        self.check("""\
            import helper
            class Table:
                @property
                def total(self):
                    return sum(row for row in self.rows())
                def rows(self):
                    yield [max([n], key=lambda x: helper.invert(x)) for n in range(500, -1, -1)]
            class Report:
                total = Table().total
            """)

    def test_causes_and_contexts(self):
        self.check("""\
            try:
                try:
                    try:
                        {}["hidden"]
                    except KeyError:
                        raise OSError(2, "gone", "name") from None
                except OSError as error:
                    raise ValueError("cause") from error
            finally:
                assert False, ("context", 1)
            """)

    def test_a_view_of_a_resized_object(self):
        # CPython refuses the resizing itself, which takes knowing at once when a view dies.
        for exporter in ("bytearray(b'ab')", "array.array('i', [1, 2])"):
            for change in ("append(1)", "pop()"):
                source = f"import array; data = {exporter}; kept = [memoryview(data)[:1]]; data.{change}; kept[0][0]"
                self.assert_fails(1, "under this memoryview was resized", "-c", source)

    def test_the_failing_expression_is_underlined(self):
        for failing in ("total = 1 + table['é']['x'] * 2", "print('é', 1 + 2   //0)", "value = table.missing.other",
                        "table['é'].nothing(1)", "if len(table) < 'one': pass", "table['é'], rest = 1", "x = -table",
                        "del table[0]", "print(f(1), [f(n) for n in (1, 0)])", "assert not table, 'full'",
                        "x = (table\n  .get('é')\n  .missing)", "x = f(1) + f(\n  0)", "for item in f(1): pass"):
            self.check(f"table = {{'é': {{}}}}\ndef f(n):\n    return 1 % n\n{failing}\n")

    def test_a_cycle_of_causes(self):
        self.check("a, b = KeyError('a'), KeyError('b')\na.__cause__ = b\nb.__cause__ = a\nraise a\n")

    def test_exception_groups(self):
        self.check("""\
            def caught(error, cause=None):
                try:
                    raise error from cause
                except BaseException as raised:
                    return raised
            noted = ValueError("two\\nlines")
            noted.add_note("a note")
            inner = ExceptionGroup("inner", [noted, caught(KeyError(1), caught(OSError("cause")))])
            last = caught(ExceptionGroup("last", [TypeError()]), ExceptionGroup("its cause", [EOFError()]))
            try:
                raise BaseExceptionGroup("outer", [caught(inner), KeyboardInterrupt(), last])
            finally:
                raise RuntimeError("after")
            """)

    def test_wide_and_deep_exception_groups(self):
        for width in (15, 16, 17):
            self.check(f"raise ExceptionGroup('wide', [KeyError(n) for n in range({width})])\n")
        self.check("error = KeyError()\nfor n in range(12):\n    error = ExceptionGroup(str(n), [error])\nraise error\n")

    def test_repeated_frames_are_folded(self):
        for depth in (3, 4, 5, 400):
            self.check(f"def down(n):\n    if n:\n        down(n - 1)\n    raise ValueError\ndown({depth})\n")
        self.check("def forever():\n    forever()\nforever()\n")

    def test_names_and_messages(self):
        self.write("helper.py", "class Outer:\n    class Failure(Exception): pass\n")
        self.check("import helper\nraise helper.Outer.Failure('two\\nlines é')\n")
        self.check("class Mute(Exception):\n    def __str__(self): return 1 / 0\nraise Mute\n")
        self.check("error = ValueError('')\nerror.add_note('first')\nerror.add_note('second')\nraise error\n")
        self.check("raise SyntaxError('made by hand')\n")

    def test_spelling_suggestions(self):
        self.check("def f(length):\n    return lenght\nf(1)\n")
        self.check("pritn(1)\n")
        self.check("[].apend(1)\n")
        self.check("nothing_like_it\n")

    def test_without_a_file(self):
        self.assert_like_cpython("-c", "exec('def f(): 1 / 0\\nf()')", status=1)
        self.assert_like_cpython(input="x = 1\nx.y\n", status=1)

    def test_limit(self):
        for limit in (0, 1):
            self.check(f"import sys\nsys.tracebacklimit = {limit}\ndef f():\n    raise ValueError\nf()\n")

    def test_hooks(self):
        self.check("import sys\nsys.excepthook = lambda kind, error, trace: print(kind, error, trace.tb_lineno)\n1 / 0\n")
        self.check("import sys\nsys.excepthook = lambda *details: sys.exit(9)\n1 / 0\n", status=9)
        self.check("import sys\nsys.excepthook = lambda *details: [][0]\n1 / 0\n")

    def test_replaced_standard_error(self):
        done = self.vjit("-c", "import sys; sys.stderr = sys.stdout; 1 / 0")
        self.assertEqual((done.stderr, done.stdout.splitlines()[-1]), ("", "ZeroDivisionError: division by zero"))

    def test_error_in_a_finalizer(self):
        done = self.vjit(self.write("main.vp", "class C:\n    def __del__(self):\n        1 / 0\nkept = C()\n"))
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"(?s)^Exception ignored in: .*line 3, in __del__\n    1 / 0\n    ~~\^~~\nZeroDivisionError")
