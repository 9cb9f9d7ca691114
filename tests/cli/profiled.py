"""What the tests of the profiler and the report share: scripts whose cause of slowness is known."""

import json
import re
import textwrap

from command import CommandTest


def busy(source, seconds=0.25):
    """A script that calls `work()` for so much CPU time, however fast the build is.

    It seldom reads the CPU clock: that lets a busy kernel switch threads between its ticks, at which samples are taken.
    """
    return textwrap.dedent(source).lstrip("\n") + textwrap.dedent(f"""
        import time
        until = time.process_time() + {seconds}
        while time.process_time() < until:
            next_reading = time.perf_counter() + 0.02
            while time.perf_counter() < next_reading:
                work()
        """)


def line_of(source, marker="# here"):
    return 1 + next(index for index, line in enumerate(source.splitlines()) if marker in line)


class ReportTest(CommandTest):
    def report(self, source, *flags, name="main.vp"):
        """The page's text."""
        done = self.vjit("--jit-report=report.html", *flags, self.write(name, source))
        self.assertEqual((done.stderr, done.returncode), ("", 0))
        return (self.folder / "report.html").read_text(encoding="utf-8")

    def report_data(self, source, *flags):
        return json.loads(re.search(r'id="data">(.*?)</script>', self.report(source, *flags), re.S)[1])
