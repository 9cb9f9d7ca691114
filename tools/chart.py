"""Draws each engine's speed-up over CPython, suite by suite, as an SVG bar chart."""

from project import Failure
from results import Results, summarise

SUITES = {"classic": "Classic benchmarks", "core": "Core language", "idiomatic": "Everyday Python",
          "cliffs": "Hard cases for a JIT"}
ENGINES = {"vjit": "vjit", "luajit": "LuaJIT", "node": "Node.js", "pypy": "PyPy", "cpython": "CPython"}

# There is no background, and an image cannot see its page's theme: these show on both white and near-black.
TEXT, OURS, THEIRS = "#737c87", "#2f7de1", "#98a1ab"
WIDTH, BARS_LEFT, LONGEST_BAR, ROW, BAR, GAP = 720, 240, 420, 22, 15, 16


def speedups(results: Results, suite: str) -> dict[str, float]:
    """Of the engines that ran every program that they can, fastest first."""
    jobs = results.select([suite])
    means = {engine: summarise([results.advantage(job, engine, "cpython") for job in jobs]) for engine in ENGINES}
    complete = {engine: mean for engine, mean in means.items() if not isinstance(mean, str)}
    return dict(sorted(complete.items(), key=lambda item: -item[1]))


def label(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'.replace(" >", ">")


def draw_bar(top: int, engine: str, speedup: float, length: float, left_out: list[str]) -> list[str]:
    style = f'fill="{OURS}" font-weight="bold"' if engine == "vjit" else ""
    remark = f" without {', '.join(left_out)}" if left_out else ""
    return [label(BARS_LEFT - 8, top + 12, ENGINES[engine], f'text-anchor="end" {style}'),
            f'<rect x="{BARS_LEFT}" y="{top}" width="{length:.1f}" height="{BAR}" rx="2" '
            f'fill="{OURS if engine == "vjit" else THEIRS}"/>',
            label(BARS_LEFT + length + 6, top + 12, f"{speedup:.1f}×{remark}", style)]


def draw_chart(results: Results) -> str:
    groups = {suite: bars for suite in SUITES if "vjit" in (bars := speedups(results, suite))}
    if not groups:
        raise Failure("a chart needs a suite that ran on both vjit and cpython at the usual scale")
    fastest = max(max(bars.values()) for bars in groups.values())
    title = "Speed relative to CPython 3.11"
    shapes = [f"<title>{title}</title>", label(4, 18, title, 'font-size="16" font-weight="bold"'),
              label(4, 38, "CPU time of the whole process, geometric mean. Longer is faster.")]
    top = 60
    for suite, bars in groups.items():
        shapes += [label(4, top + 12, SUITES[suite], 'font-weight="bold"'),
                   label(4, top + 12 + ROW, f"{len(results.select([suite]))} programs")]
        for engine, speedup in bars.items():
            left_out = [program for peer in dict.fromkeys([engine, "cpython"])
                        for program in results.beyond(peer, results.select([suite]))]
            shapes += draw_bar(top, engine, speedup, LONGEST_BAR * speedup / fastest, left_out)
            top += ROW
        top += GAP
    height = top - GAP
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
                      f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="Helvetica, Arial, sans-serif" '
                      f'font-size="13" fill="{TEXT}">', *shapes, "</svg>\n"])
