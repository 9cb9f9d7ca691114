"""The limits in docs/language.md: what is within one works, and what is beyond it is refused by name."""

import resource

from command import IS_SANITIZED, CommandTest

# Expressions that give a source of size n.
GROWING_SOURCES = {
    "statements": r"'x = y + 1\n' * n",
    "globals": r"''.join(f'x{i} = {i}\n' for i in range(n))",
    "locals": r"'def f():\n' + ''.join(f' x{i} = y\n' for i in range(n))",
    "functions": r"''.join(f'def f{i}(a): return a\n' for i in range(n))",
    "methods": r"'class C:\n' + ''.join(f' def f{i}(s): return s.a{i}\n' for i in range(n))",
    "closures": r"'def f():\n' + ''.join(f' x{i} = lambda: x{i}\n' for i in range(n))",
    "parameters": r"'def f(' + ''.join(f'a{i}, ' for i in range(n)) + '): pass'",
    "keywords": r"'f(' + ''.join(f'a{i}=1, ' for i in range(n)) + ')'",
    "list": r"'[' + 'x, ' * n + ']'",
    "constants": r"'[' + ''.join(f'({i}, \"s{i}\"), ' for i in range(n)) + ']'",
    "dict": r"'{' + ''.join(f'{i}: x, ' for i in range(n)) + '}'",
    "adjacent strings": r"'x = ' + '\"abcdefgh\" ' * n",
    "f-string": r"'f\"' + '{x}a' * n + '\"'",
    "conditions": r"'x' + ' or x' * n",
    "comparisons": r"'x' + ' < x' * n",
    "branches": r"'if x: pass\n' + 'elif x: y\n' * n",
    "cases": r"'match x:\n' + ''.join(f' case {i}: y\n' for i in range(n))",
    "handlers": r"'try: x\n' + 'except y: z\n' * n",
    "loops": r"'def f():\n' + ' for x in y:\n  try: z = x\n  finally: w\n' * n",
    "comprehensions": r"'def f():\n' + ' [x for x in y]\n' * n",
    "one line": r"'x = \"é\"; ' * n",
}


class StatedLimitsTest(CommandTest):
    def check(self, within, beyond, message):
        self.assert_prints("", "-c", within)
        self.assert_fails(1, message, "-c", beyond)

    def test_source_size(self):
        source = "compile('#' * ((128 << 20) + %d), 'f', 'exec')"
        self.check(source % 0, source % 1, "SyntaxError: source is larger than 128 MiB")

    def test_brackets(self):
        self.check("(" * 200 + ")" * 200, "(" * 201 + ")" * 201, "too many nested parentheses")

    def test_indentation(self):
        def nested(depth):
            return "".join(" " * level + "if 1:\n" for level in range(depth)) + " " * depth + "pass"
        self.check(nested(99), nested(100), "too many levels of indentation")

    def test_nested_operators(self):
        self.check("x = 1; " + "-" * 2900 + "x", "x = 1; " + "-" * 3001 + "x", "nested or chained too deeply")

    def test_local_variables(self):
        source = r"exec('def f():\n' + ''.join(f' x{i} = 0\n' for i in range(%d)) + 'f()')"
        self.check(source % 32000, source % 32768, "'f' needs more than 32767")

    def test_instructions(self):
        source = r"compile(''.join(' ' * n + 'try: f()\n' + ' ' * n + 'finally:\n' for n in range(%d)) + ' ' * 30 + " \
                 "'f()', 'f', 'exec')"
        self.check(source % 10, source % 25, "too large to compile")

    def test_integer_size(self):
        self.check("1 << 2 ** 27 - 64", "1 << 2 ** 27", "integers of more than 134217728 bits are not supported")

    def test_digits(self):
        self.check("int('9' * 4300)", "int('9' * 4301)", "Exceeds the limit (4300 digits)")

    def test_recursion(self):
        source = "def f(n): n and f(n - 1)\nf(%d)"
        self.check(source % 990, source % 1000, "RecursionError")
        self.assert_prints("", "-c", "import sys; sys.setrecursionlimit(10 ** 6 + 9)\n" + source % 10 ** 6)

    def seconds_to_run(self, source):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.assert_prints("", "-c", source)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def test_compiling_takes_linear_time(self):
        """One source of 16 times the size against 16 small ones. Were it quadratic, it would take 16 times as long."""
        size = 250 if IS_SANITIZED else 1000
        for name, source in GROWING_SOURCES.items():
            with self.subTest(name):
                script = "n = %d\nfor _ in range(%d): compile(" + source + ", 'f', 'exec')"
                many_small = self.seconds_to_run(script % (size, 16))
                self.assertLess(self.seconds_to_run(script % (16 * size, 1)), 6 * many_small + 0.2)

    def test_strings_that_collide_in_one_run_do_not_in_the_next(self):
        find = "print(*[key for key in map(str, range(10 ** 6)) if hash(key) % 1024 == 0])"
        keys = self.vjit("-c", find).stdout
        self.assertGreater(len(keys.split()), 500)
        spread = self.vjit("-c", "print(len({hash(key) % 1024 for key in input().split()}))", input=keys).stdout
        self.assertGreater(int(spread), 300)
