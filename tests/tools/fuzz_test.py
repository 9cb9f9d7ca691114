"""The fuzzer must write sound programs, notice a wrong engine, and shrink what it finds."""

import contextlib
import io
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))

from fuzz.engines import Oracle
from fuzz.generator import generate
from fuzz.programs import Campaign
from fuzz.reducer import reduce
from fuzz.soak import early_and_late
from project import CPYTHON


class GeneratorTest(unittest.TestCase):
    def test_a_seed_gives_one_program(self):
        self.assertEqual(generate(7), generate(7))
        self.assertEqual(len({generate(seed) for seed in range(50)}), 50)

    def test_programs_compile(self):
        with warnings.catch_warnings(action="ignore"):
            for seed in range(300):
                with self.subTest(seed=seed):
                    compile(generate(seed, with_host=seed % 3 == 0), "<generated>", "exec")


class OracleTest(unittest.TestCase):
    def test_it_outlives_bad_programs(self):
        with Oracle() as oracle:
            self.assertIsNone(oracle.run("1 / 0"))
            self.assertIsNone(oracle.run("while True: pass"))
            self.assertEqual(oracle.run("print(1)\nprint('~ private')").portable_output, "1\n")


class ReducerTest(unittest.TestCase):
    def test_only_what_matters_is_left(self):
        source = "a = 1\nfor i in range(9):\n    if i > a:\n        b = (a + 2) * needle(i, a)\n    print(i)\n"
        self.assertEqual(reduce(source, lambda text: "needle" in text, 10), "needle\n")


class CampaignTest(unittest.TestCase):
    def run_against(self, when_compiling):
        """Runs one program on a stand-in for vjit, which is CPython followed by a shell command unless the JIT is off."""
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as printed:
            engine = Path(folder) / "engine"
            engine.write_text(f'#!/bin/sh\n{CPYTHON} -S -W ignore -\n[ "$1" = --jit=off ] || {when_compiling}\n')
            engine.chmod(0o755)
            is_clean = Campaign(engine, Path(folder), reduce_seconds=0).run(range(1, 2), 1)
            return is_clean, printed.getvalue(), (Path(folder) / "program_1.vp").exists()

    def test_a_right_engine_passes(self):
        self.assertEqual(self.run_against("true")[::2], (True, False))

    def test_faults_are_named_and_saved(self):
        for command, symptom in ("echo 0", "wrong output"), ("kill -SEGV $$", "SIGSEGV"), ("exit 3", "exit code 3"):
            is_clean, printed, is_saved = self.run_against(command)
            self.assertEqual((is_clean, is_saved), (False, True))
            self.assertIn(f"seed 1: {symptom}", printed)


class SoakTest(unittest.TestCase):
    def test_warming_up_and_spikes_are_not_growth(self):
        self.assertEqual(early_and_late([1, 2, 3, 9, 9, 9, 9, 9, 9, 9, 50, 9]), (9, 9))
        self.assertEqual(early_and_late(list(range(12))), (4, 10))
