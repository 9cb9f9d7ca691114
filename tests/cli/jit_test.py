"""What the JIT promises besides right answers, read from its counters."""

import json
import textwrap

from command import CPYTHON, CommandTest

VECTOR = """
class Vector:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def scaled(self, factor):
        return Vector(self.x * factor, self.y * factor)
"""

TEMPORARIES = VECTOR + """
def offset_by(vector):
    return lambda value: value + vector.y

def run(count):
    total = 0.0
    for i in range(count):
        moved = Vector(i, 0.5) + Vector(1, 2.0).scaled(3)
        low, high = (moved.x, moved.y), [i, i + 1, i + 2]
        total += offset_by(moved)(low[0] + high[1]) + len(high)
    return total
"""

CARRIED = VECTOR + """
def run(count):
    position = Vector(0.0, 0.0)
    last = (0, 0)
    for i in range(count):
        steps = [Vector(1.0, 0.5), Vector(-0.5, 0.25)]
        if i % 3 == 0:
            position = position + steps[0]
        else:
            move = lambda start, step=steps[1]: start + step
            position = move(position).scaled(0.5)
            last = (i, last[0])
    return position.x, position.y, last
"""

CHANGING_CLASS = """
def make_class(step):
    class Counter:
        def __init__(self, value):
            self.value = value + step

    return Counter

classes = [make_class(step) for step in range(8)]

def run(count):
    carried = classes[0](0)
    for i in range(count):
        carried = classes[i * len(classes) // count](carried.value)
    return carried.value
"""

CAPTURED = """
class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

def run(count):
    total, carried = 0, Vector(0, 0)
    for i in range(count):
        vector, items = Vector(i, 1), [i, 2]
        shifted = lambda k: k + vector.x + items[1] + i
        if i % 3 == 0:
            carried = Vector(carried.x + 1, shifted(1))
        total += shifted(2)
    return total + carried.x + shifted(0)
"""

REBOUND_METHOD = """
class Scaler:
    def apply(self, value):
        return value

def work(scaler):
    total = 0
    for i in range(5000):
        total += scaler.apply(i)
    return total

def run(count):
    total = 0
    for factor in range(count):
        Scaler.apply = lambda self, value, factor=factor: value * factor
        total += work(Scaler())
    return total
"""


class JitTest(CommandTest):
    def counters(self, source, count, *flags):
        """Of a run of `run(count)`, which must print what it does in CPython."""
        script = self.write("script.vp", textwrap.dedent(source) + f"print(run({count}))\n")
        expected = self.run_command(CPYTHON, script, check=True).stdout
        self.assert_prints(expected, "--jit-stats=stats.json", *flags, script)
        return json.loads((self.folder / "stats.json").read_text())

    def bytes_per_iteration(self, source, *flags):
        short, long = (self.counters(source, count, *flags)["bytes_allocated"] for count in (10_000, 90_000))
        return (long - short) // 80_000

    def assert_allocates_nothing(self, source):
        self.assertEqual(self.bytes_per_iteration(source), 0)
        self.assertGreater(self.bytes_per_iteration(source, "--jit-param=disable=virtuals"), 100)

    def test_temporaries_are_not_allocated(self):
        self.assert_allocates_nothing(TEMPORARIES)

    def test_nor_with_a_hot_branch_and_a_carried_object(self):
        self.assertGreater(self.counters(CARRIED, 10_000)["bridges"], 0)
        self.assert_allocates_nothing(CARRIED)

    def test_nor_when_a_closure_captures_the_temporaries(self):
        self.assert_allocates_nothing(CAPTURED)

    def test_a_loop_retraces_up_to_its_limit(self):
        for limit in range(6):
            with self.subTest(limit=limit):
                counters = self.counters(CHANGING_CLASS, 16_000, f"--jit-param=retrace_limit={limit}")
                self.assertEqual(counters["retraces"], limit)
                self.assertLess(counters["guard_exits"], 2000)

    def test_a_loop_with_too_many_guards_is_not_retraced(self):
        self.assertEqual(self.counters(CHANGING_CLASS, 16_000, "--jit-param=max_retrace_guards=0")["retraces"], 0)

    def test_invalid_code_is_freed(self):
        few, many = self.counters(REBOUND_METHOD, 2), self.counters(REBOUND_METHOD, 10)
        self.assertEqual((few["invalidations"], many["invalidations"]), (1, 9))
        self.assertLess(many["code_bytes"], 2 * few["code_bytes"])

    def test_nothing_is_compiled_with_the_jit_off(self):
        counters = self.counters(TEMPORARIES, 1000, "--jit=off")
        self.assertEqual((counters["loops"], counters["code_bytes"]), (0, 0))
