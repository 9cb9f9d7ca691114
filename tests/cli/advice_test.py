"""The report's advice: each cause is found, on its line and in the script's own names, and nothing false is said."""

from profiled import ReportTest, busy, line_of


class AdviceTest(ReportTest):
    def advice(self, source, *flags):
        data = self.report_data(source, *flags)
        return [(finding["at"][1], finding["text"].replace("\x01", "`"), finding["time"] / sum(data["times"]))
                for finding in data["advice"]]

    def assert_advises(self, text, source, *flags, first=False):
        source = busy(source)
        advice = self.advice(source, *flags)
        self.assertEqual([share for _, _, share in advice], sorted((share for _, _, share in advice), reverse=True))
        wanted = [found for line, found, _ in advice[:1 if first else None] if line == line_of(source)]
        self.assertTrue(any(text in found for found in wanted), advice)

    def test_a_clean_loop_gets_none(self):
        advice = self.advice(busy("""
            class Point:
                def __init__(self, x, y):
                    self.x, self.y = x, y

            def work():
                total = 0.0
                for i in range(1_000_000):
                    point = Point(i * 0.5, 2.0)
                    total += point.x * point.y
                return total
            """))
        self.assertEqual([finding for finding in advice if finding[0] <= 10], [])

    def test_variable_that_changes_type(self):
        self.assert_advises("`total` changes between", """
            def work():
                total = 0
                for i in range(100_000):
                    total = total + 1  # here
                    if i % 7 == 0:
                        total = 0.5 if i % 2 else 0
            """)

    def test_field_that_changes_type(self):
        self.assert_advises("`item.price` changes between", """
            class Item:
                def __init__(self, price):
                    self.price = price

            items = [Item(i if i % 3 else i + 0.5) for i in range(10_000)]

            def work():
                total = 0.0
                for item in items:
                    total += item.price * 2  # here
            """, first=True)

    def test_field_that_changes_type_once(self):
        self.assert_advises("The field `mass` of `Body` changes type here", """
            class Body:
                def __init__(self):
                    self.mass = 1

            def work():
                return [body.mass + i for i in range(5000)]

            body = Body()
            work()
            body.mass = 1.5  # here
            """)

    def test_object_that_is_stored(self):
        self.assert_advises("This `Point` is allocated because it is stored in `cache` on line 10.", """
            class Point:
                def __init__(self, x):
                    self.x = x

            cache = [None] * 1024

            def work():
                for i in range(100_000):
                    point = Point(i)  # here
                    cache[i % 1024] = point
            """, first=True)

    def test_object_that_is_returned(self):
        self.assert_advises("This `tuple` is allocated because it is returned from `pair`", """
            def pair(depth):
                if depth == 0:
                    return None
                pair(depth - 1)
                pair(depth - 1)
                return depth, 1  # here

            def work():
                pair(14)
            """)

    def test_object_inside_another(self):
        self.assert_advises("because it is part of a `tuple` that is stored in the global `last`", """
            def work():
                global last
                for i in range(100_000):
                    last = ([i], i)  # here
            """)

    def test_call_that_is_not_inlined(self):
        self.assert_advises("`fib(n - 1)` is not inlined, because it is recursive.", """
            def fib(n):
                return n if n < 2 else fib(n - 1) + fib(n - 2)  # here

            def work():
                fib(22)
            """)

    def test_call_that_sees_many_classes(self):
        self.assert_advises("`shape.area` sees at least", """
            kinds = [type(f"Shape{n}", (), {"area": lambda self: 1}) for n in range(12)]
            shapes = [kinds[i % 12]() for i in range(10_000)]

            def work():
                total = 0
                for shape in shapes:
                    total += shape.area()  # here
            """, first=True)

    def test_one_class_with_several_layouts(self):
        self.assert_advises("`row` is always a `Row`, but its attributes differ", """
            class Row:
                def __init__(self, flip):
                    if flip:
                        self.a, self.b = 1, 2
                    else:
                        self.b, self.a = 2, 1

            rows = [Row(i % 2) for i in range(10_000)]

            def work():
                total = 0
                for row in rows:
                    total += row.a  # here
            """)

    def test_class_that_keeps_changing(self):
        self.assert_advises("The class `Rule` is changed here", """
            class Rule:
                pass

            def work():
                Rule.apply = lambda self, x: x + 1  # here
                rule, total = Rule(), 0
                for _ in range(2000):
                    total = rule.apply(total)
            """, first=True)

    def test_global_that_changes(self):
        self.assert_advises("`scale` is assigned here after compiled code took it for a constant", """
            scale = 1

            def work():
                global scale
                sum([i * scale for i in range(5000)])
                scale += 1  # here
            """)

    def test_big_integers(self):
        self.assert_advises("`digest` has outgrown 64 bits", """
            def work():
                digest = 7
                for i in range(3000):
                    digest = digest * 31  # here
                return digest % 1000
            """, first=True)

    def test_operation_without_a_fast_path(self):
        self.assert_advises("`left | right` has no fast path for `set` and `set`", """
            def work():
                left, right = set(range(20)), set(range(10, 30))
                for _ in range(5000):
                    both = left | right  # here
                return both
            """, first=True)

    def test_linear_search(self):
        self.assert_advises("`i in seen` compares with the items of a `list`", """
            def work():
                seen = list(range(1000))
                for i in range(2000):
                    if i in seen:  # here
                        pass
            """, first=True)

    def test_library_call_is_one_finding_with_all_its_time(self):
        source = busy("""
            import copy

            def work():
                for i in range(2000):
                    copy.deepcopy({"a": [i], "b": (i, [])})  # here
            """)
        (line, text, share), *others = self.advice(source)
        self.assertEqual(line, line_of(source))
        self.assertIn("`copy.deepcopy({...})` spends its time in the standard library", text)
        self.assertGreater(share, 0.6)
        self.assertEqual([other for _, other, _ in others if "spends its time" in other and "deepcopy" in other], [])

    def test_eval_of_text(self):
        finding = self.report_data(busy("""
            def work():
                formula = "i * 2 + 1"
                for i in range(500):
                    eval(formula)
            """))["advice"][0]
        self.assertIn("eval(formula)", finding["text"])
        self.assertIn("compiled anew at each call", finding["remedy"])

    def test_class_that_is_defined_again_and_again(self):
        self.assert_advises("several different classes that are all named `Box`.", """
            def work():
                class Box:
                    size = 3
                for i in range(2000):
                    i += Box.size  # here
            """)

    def test_class_statement_in_a_hot_function(self):
        source = busy("""
            def parse(number):
                class Reading:  # here
                    def __init__(self, sensor, value):
                        self.sensor = sensor
                        self.value = value

                return Reading(number % 16, number * 0.5)

            def work():
                for number in range(2000):
                    parse(number)
            """)
        (line, text, share), *others = self.advice(source)
        self.assertEqual(line, line_of(source))
        self.assertIn("The class `Reading` is made anew", text)
        self.assertTrue(0.5 < share <= 1, share)
        self.assertEqual([other for _, other, _ in others if "gains or loses" in other or ".namespace" in other], [])

    def test_remedies_fit_the_operation(self):
        for statement, remedy in {"items.sort()": "heapq", "sorted(items)": "heapq", "items + [i]": "append\x01 or",
                                  "-1 in table.values()": "finds an item at once",
                                  "namedtuple('Pair', 'a b')": "each class once"}.items():
            with self.subTest(statement):
                finding = self.report_data(busy(f"""
                    from collections import namedtuple
                    items, table = list(range(5000)), dict.fromkeys(range(5000), 0)

                    def work():
                        for i in range(500):
                            {statement}
                    """))["advice"][0]
                self.assertIn(remedy, finding["remedy"])

    def test_loop_that_cannot_be_recorded(self):
        names = [f"v{n}" for n in range(1100)]
        self.assert_advises("This loop was not compiled, because it has too many variables.", f"""
            def work():
                {" = ".join(names)} = 1
                for i in range(10_000_000):  # here
                    v0 += i
                return {", ".join(names)}
            """, first=True)

    def test_loop_that_is_given_up(self):
        names = [f"v{n}" for n in range(600)]
        self.assert_advises("last on line 1, because a generator cannot be made inline", f"""
            def huge(): {" = ".join(names)} = 1; yield v0

            def work():
                for i in range(20_000):  # here
                    huge()
            """)

    def test_jit_that_is_off(self):
        self.assert_advises("This loop ran in the interpreter, because the JIT is off", """
            def work():
                for i in range(100_000):  # here
                    i += 1
            """, "--jit=off", first=True)

    def test_retrace_limit(self):
        self.assert_advises("has reached its retrace limit", """
            def work():
                a, b, c = 1, 0.5, 2
                for i in range(100_000):  # here
                    if i % 3 == 0:
                        a = a * 0.5 if i % 2 else i
                    if i % 5 == 0:
                        b = b * 0.5 if i % 2 else i
                    c = a + b
                return c
            """, "--jit-param=retrace_limit=1")
