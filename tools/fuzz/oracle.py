"""Runs under CPython, and answers each program on standard input with what it prints, so that start-up is paid once.

Both directions carry one JSON value to a line. The answer is null for a program that fails. One that takes too long
kills the process, since a program can outlast any exception.
"""

import contextlib
import io
import json
import resource
import signal
import sys
import warnings
from pathlib import Path

CPU_SECONDS = 0.5
MOST_BYTES = 1 << 30


def output_of(source: str) -> str | None:
    output = io.StringIO()
    namespace = {"__name__": "__main__"}
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        with contextlib.redirect_stdout(output):
            exec(source, namespace)
    except Exception:
        return None
    finally:
        sys.modules.pop("host", None)  # It has state.
    return output.getvalue()


def serve() -> None:
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    sys.path[0] = str(Path(__file__).parent / "twin")
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for line in sys.stdin:
        print(json.dumps(output_of(json.loads(line))), flush=True)


if __name__ == "__main__":
    serve()
