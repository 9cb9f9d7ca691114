"""Source that is wrong, oddly saved, absurdly deep or very big."""

import resource

from command import MODES, CommandTest

SAMPLE = 'def greet(name):\n    text = """Hello,\n{}"""\n    return text.format(name) + \\\n        "!"\nprint(greet("Zoë"))\n'


class SyntaxErrorTest(CommandTest):
    def test_reports(self):
        for line in ("x = = 1", "x = (1,", "x = 'open", "if x:\npass", "print 'old'", "f(a b)", "x = 1)",
                     "if x:\n    y = 1 +", "1 = x", "return", "def f(a, a): pass", "if x\n    pass"):
            with self.subTest(line):
                self.write("main.vp", f"print('ran')\n{line}\n".encode())
                self.assert_like_cpython("main.vp", status=1, tidy=str)

    def test_the_caret_where_cpython_omits_or_misplaces_it(self):
        self.assert_fails(1, "    x = 1\n    ^\nIndentationError: unexpected indent\n", "-c", "pass\n  x = 1")
        self.assert_fails(1, "    é = 'é' $ 2\n            ^\nSyntaxError", "-c", "é = 'é' $ 2")
        self.assert_fails(1, "    z\n    ^\nIndentationError: unindent", "-c", "if x:\n    y\n  z")

    def test_in_source_text_and_standard_input(self):
        self.assert_like_cpython("-c", "print('ran')\nx = = 1", status=1, tidy=str)
        self.assert_like_cpython(input="print('ran')\nx = = 1\n", status=1, tidy=str)

    def test_in_an_imported_module(self):
        self.write("broken.py", "x = = 1\n")
        self.assert_like_cpython(self.write("main.vp", "print('ran')\nimport broken\n"), status=1, tidy=str)

    def test_unsupported_syntax_is_named(self):
        self.write("main.vp", "print('ran')\ntry: pass\nexcept* OSError: pass\n")
        self.assert_fails(1, "line 3", "main.vp")
        self.assert_fails(1, "'except*' is not supported", "main.vp")

    def test_frames_are_refused_by_name(self):
        for source in ("import sys; sys._getframe()", "import sys; sys.settrace(print)", "peek = locals; peek()",
                       "run = eval; run('run')"):
            with self.subTest(source):
                self.assert_fails(1, "frame objects are not supported", "-c", source)


class EncodingTest(CommandTest):
    def test_forms_that_run(self):
        for name, source in {
            "BOM": SAMPLE.encode("utf-8-sig"), "CRLF": SAMPLE.replace("\n", "\r\n").encode(),
            "CR": SAMPLE.replace("\n", "\r").encode(), "tabs": SAMPLE.replace("    ", "\t").encode(),
            "form feed": SAMPLE.replace("print", "\f\n\fprint").encode(), "no final newline": SAMPLE.rstrip().encode(),
            "shebang": ("#!/usr/bin/env vjit\n" + SAMPLE).encode(),
            "Latin-1": ("#!/usr/bin/env vjit\n# -*- coding: latin-1 -*-\n" + SAMPLE).encode("latin-1"),
        }.items():
            with self.subTest(name):
                self.assert_like_cpython(self.write("main.vp", source))
                # The traceback has to find the same line again.
                self.assert_like_cpython(self.write("main.vp", source.replace(b'greet("', b'1 / greet("')), status=1)

    def test_forms_that_are_refused(self):
        for encoding, message in {"utf-16": "UTF-16", "utf-16-le": "UTF-16", "utf-16-be": "UTF-16", "utf-32": "UTF-32",
                                  "latin-1": "UTF-8"}.items():
            with self.subTest(encoding):
                self.assert_fails(1, message, self.write("main.vp", SAMPLE.encode(encoding)))
        self.assert_fails(1, "klingon", self.write("main.vp", "# coding: klingon\nprint(1)\n"))
        self.assert_fails(1, "null byte", self.write("main.vp", b"print(1)\nx = '\0'\n"))


class DepthTest(CommandTest):
    def test_absurd_nesting(self):
        count = 100_000
        for source in ("(" * count + ")" * count, "[" * count, "-" * count + "1", "not " * count + "1",
                       "x" + ".y" * count, "f" + "()" * count, "lambda: " * count + "1",
                       "2" + " ** x" * count, "1 if x else " * count + "1",
                       "".join(" " * depth + "if x:\n" for depth in range(2000)) + " " * 2000 + "pass"):
            with self.subTest(source[:20]):
                done = self.vjit(self.write("main.vp", source.encode()))
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr.splitlines()[-1], "^(Syntax|Indentation)Error: ")

    RECURSIONS = (
        "def f(n): return f(n + 1) + 1\nf(0)",
        "class C:\n def __getattr__(self, name): return self.other\nC().x",
        "class C:\n def __repr__(self): return repr([self])\nrepr(C())",
        "class C:\n def __init__(self): C()\nC()",
        "def g(): yield from g()\nnext(g())",
        "def f(x): return sorted([1], key=f)\nf(0)",
        "def f(): eval('f()')\nf()",
        "a = []; a.append(a); b = []; b.append(b); a == b",
    )

    def assert_recursion_error(self, source, *flags, **options):
        wrapped = f"try: exec({source!r})\nexcept RecursionError: print('caught')"
        self.assert_prints("caught\n", *flags, "-c", wrapped, **options)

    def test_runaway_recursion(self):
        for source in self.RECURSIONS:
            for mode in MODES:
                with self.subTest(source, mode=mode):
                    self.assert_recursion_error(source, mode)

    def test_runaway_recursion_with_a_high_limit_and_a_small_stack(self):
        def shrink_stack():
            resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

        for source in self.RECURSIONS:
            with self.subTest(source):
                self.assert_recursion_error("import sys; sys.setrecursionlimit(10**5)\n" + source, preexec_fn=shrink_stack)

    def test_deep_recursion_that_ends(self):
        source = "import sys; sys.setrecursionlimit(10**6)\ndef f(n): return n and f(n - 1) + 1\nprint(f(900_000))"
        for mode in MODES:
            with self.subTest(mode):
                self.assert_like_cpython("-c", source, flags=[mode])

    def test_deeply_nested_data(self):
        self.assert_prints("built\n", "-c", "x = []\nfor _ in range(10**6): x = [x]\nprint('built')")
        self.assert_recursion_error("x = []\nfor _ in range(10**6): x = [x]\nrepr(x)")
        self.assert_recursion_error("x = [1]\nfor _ in range(3 * 10**6): x = map(abs, x)\nnext(x)")


class SizeTest(CommandTest):
    def test_big_literals(self):
        items = ", ".join(map(str, range(200_000)))
        pairs = ", ".join(f"'k{number}': x + {number}" for number in range(70_000))
        source = f"x = 1\nprint(sum([{items}]), sum((x, {items})), sum({{{pairs}}}.values()), len('{'é' * 10**6}'))\n"
        self.assert_like_cpython(self.write("main.vp", source))

    def test_many_locals(self):
        body = "".join(f"        v{number} = v{number - 1} + 1\n" for number in range(1, 700))
        source = f"def f():\n    total = 0\n    for v0 in range(300):\n{body}        total += v699 + v350\n    return total\n"
        for mode in MODES:
            with self.subTest(mode):
                self.assert_like_cpython(self.write("main.vp", source + "print(f())\n"), flags=[mode])

    def test_long_sum(self):
        self.assert_prints("100000\n", self.write("main.vp", "x = 1\nprint(0" + " + x" * 100_000 + ")"))

    def test_long_chain_of_branches(self):
        branches = "".join(f"elif x == {number}: print({number})\n" for number in range(1, 900))
        self.assert_like_cpython(self.write("main.vp", f"x = 899\nif x == 0: pass\n{branches}"))
