"""The benchmark tools must check every answer, and report only what they measured."""

import contextlib
import io
import os
import sys
import tempfile
import unittest
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

import bench
import engines
from chart import draw_chart
from engines import Engine
from project import Failure
from report import print_results
from results import FAILED, UNABLE, Job, Results
from targets import Target, judge

ONE = Fraction(1)
VJIT = Path(os.environ["VJIT"])
PROGRAM = "import sys\nprint(int(sys.argv[1]) if len(sys.argv) > 1 else 40)\n"


def printed(results):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        print_results(results)
    return output.getvalue()


def timings(**programs):
    """Results in the suite `core`, from each program's seconds on each engine."""
    return Results({}, {
        Job("core", name, ONE): {engine: times if isinstance(times, str) else [{"cpu_seconds": time} for time in times]
                                 for engine, times in by_engine.items()}
        for name, by_engine in programs.items()})


class RunningTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.errors = self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        self.program = self.folder / "answer.vp"
        self.program.write_text(PROGRAM)
        self.program.with_suffix(".out").write_text("40\n")

    def run_on(self, *chosen, scale=ONE, save_to=None):
        return bench.run(chosen, [self.program], [scale], 2, save_to)

    def test_missing_peer_is_reported_but_is_no_failure(self):
        results = self.run_on(engines.ORACLE, Engine("pypy", [str(self.folder / "absent")]))
        self.assertTrue(results.all_worked())
        self.assertRegex(printed(results), r"\| answer +\| +\d\.\d+ \+\d+% \| missing \|")

    def test_wrong_output_fails(self):
        self.program.write_text("print(41)")
        self.assertFalse(self.run_on(engines.ORACLE).all_worked())
        self.assertIn("+41", self.errors.getvalue())

    def test_an_error_is_a_failure_only_for_vjit(self):
        self.program.write_text("raise SystemExit(3)")
        results = self.run_on(engines.ORACLE)
        self.assertTrue(results.all_worked())
        self.assertEqual(results.beyond("cpython", results.jobs), ["answer"])
        for build in "vjit", "vjit-off":
            self.assertFalse(self.run_on(*engines.select(VJIT, [build, "cpython"])).all_worked())

    def test_a_twin_is_run_only_where_it_exists(self):
        shell = Engine("shell", ["/bin/sh"], ".sh")
        self.assertNotIn("shell", printed(self.run_on(engines.ORACLE, shell)))
        self.program.with_suffix(".sh").write_text("echo 40")
        self.assertTrue(self.run_on(shell).all_worked())
        self.assertFalse(self.run_on(engines.ORACLE, shell, scale=Fraction(1, 20)).all_worked())
        self.assertIn("-2\n+40", self.errors.getvalue())

    def test_vjit_alone_is_checked_against_cpython_at_other_scales(self):
        alone = engines.select(VJIT, ["vjit"])
        self.assertTrue(self.run_on(*alone, scale=Fraction(10)).all_worked())
        self.program.write_text(PROGRAM + "print(sys.implementation.name)")
        self.assertFalse(self.run_on(*alone, scale=Fraction(10)).all_worked())

    def test_results_hold_the_counters_and_survive_saving(self):
        saved = self.folder / "results.json"
        results = self.run_on(*engines.two_builds(VJIT, VJIT), scale=Fraction(1, 20), save_to=saved)
        self.assertEqual(Results.load([saved]), results)
        (job,) = results.jobs
        for counter in bench.COUNTERS:
            self.assertEqual(len(results.values(job, "other", counter)), 2)
        self.assertRaises(Failure, Results.load, [self.program])

    def test_every_program_but_the_cliffs_has_a_size_and_twins_agree_on_it(self):
        for program in bench.select_programs(["core", "idiomatic", "classic"]):
            self.assertIsNotNone(bench.arguments_for(program, Fraction(10)), program)
        for program in bench.select_programs(["classic"]):
            size = bench.USUAL_SIZE.search(program.read_text())[1]
            self.assertIn(f"tonumber(arg[1]) or {size}\n", program.with_suffix(".lua").read_text())
            self.assertIn(f"process.argv[2] ?? {size})", program.with_suffix(".js").read_text())


class ReportingTest(unittest.TestCase):
    results = timings(a={"vjit": [1.5, 1], "cpython": [8], "pypy": [2]}, b={"vjit": [1], "cpython": [2], "pypy": FAILED})

    def test_tables_show_the_fastest_run_and_leave_no_mean_after_a_failure(self):
        self.assertIn("1.000 +50%", printed(self.results))
        self.assertRegex(printed(self.results), r"\| geometric mean \| +4.00x \| +failed \|")

    def test_a_target_needs_both_its_mean_and_its_worst(self):
        def verdict(baseline, **goals):
            return judge(Target(baseline, ("core",), **goals), self.results)[-1]
        self.assertEqual(verdict("cpython", mean=3, worst=2), "met on 2 of 10")
        self.assertEqual(verdict("cpython", mean=5, worst=2), "missed on 2 of 10")
        self.assertEqual(verdict("cpython", mean=3, worst=3), "missed on 2 of 10")
        self.assertEqual(verdict("pypy", mean=1), "failed")
        self.assertEqual(verdict("node", mean=1), "not measured")

    def test_what_a_peer_cannot_run_is_left_out_of_its_means_by_name(self):
        results = timings(a={"vjit": [1], "cpython": [8], "pypy": [2]}, b={"vjit": [1], "cpython": [2], "pypy": UNABLE})
        self.assertRegex(printed(results), r"\| geometric mean \| +4.00x \| +2.00x \|")
        self.assertIn("Left out of the means for pypy, which cannot run them: b.", printed(results))
        self.assertEqual(judge(Target("pypy", ("core",), mean=2), results),
                         ["2.00x", "2.00x a", "met on 1 of 10; pypy cannot run b"])
        self.assertIn("4.0× without b<", draw_chart(results))

    def test_a_failure_of_vjit_shows_even_where_the_peer_cannot_run(self):
        results = timings(a={"vjit": [1], "pypy": [2]}, b={"vjit": FAILED, "pypy": UNABLE})
        self.assertFalse(results.all_worked())
        self.assertEqual(judge(Target("pypy", ("core",), mean=1), results)[-1], "failed")

    def test_bars_are_in_proportion_and_only_for_complete_engines(self):
        bars = ElementTree.fromstring(draw_chart(self.results)).findall("{*}rect")
        ours, cpython = (float(bar.get("width")) for bar in bars)
        self.assertAlmostEqual(ours / cpython, 4)
