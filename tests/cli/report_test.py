"""The report's page, as a browser shows it."""

import html
import json
import re
import shutil
import unittest

from profiled import ReportTest, busy

SLOW = busy("""
    class Point:
        def __init__(self, x):
            self.x = x

    cache = [None] * 1024

    def work():
        for i in range(100_000):
            if i % 3 == 0:
                cache[i % 1024] = Point(i)
    """)

MARKUP = "</script><img src=x onerror=document.title='hacked'><!--<script>{{script}}&amp;`\u2028"
HOSTILE = busy(f"""
    # {MARKUP}
    kinds = [type({MARKUP!r} + "\\x01\\ud800" + str(n), (), {{"size": n}}) for n in range(3)]
    things = [kinds[i % 3]() for i in range(9000)]
    exec(compile("def other(): return sum(range(9000))", {MARKUP!r}, "exec"))

    def work():
        for thing in things:
            {{"<b>": thing.size}}["<b>"], {MARKUP!r}
        other()
    """)

# Runs after the page's own script, and leaves in the page what `probe` gives.
HARNESS = """<script>
const one = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const click = (node) => node.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const openAll = () => document.querySelectorAll("details").forEach((details) => details.reveal?.());
const value = (() => { %s })();
document.body.replaceChildren(
  Object.assign(document.createElement("output"), { textContent: JSON.stringify({ errors, value }) }));
</script>"""
CATCHER = "<script>const errors = []; addEventListener('error', (event) => errors.push(event.message));</script>"


class PageTest(ReportTest):
    def test_it_needs_nothing_from_outside(self):
        page = self.report(SLOW)
        self.assertIn("default-src 'none'", page)
        self.assertEqual(re.findall(r"\w+://[^\"]*|\bsrc=|@import|url\(|<link", page), ["http://www.w3.org/2000/svg"])

    def test_script_text_is_never_markup(self):
        page = self.report(HOSTILE)
        self.assertEqual((page.count("</script>"), page.count("<img"), page.count("<!--")), (2, 0, 0))


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class BrowserTest(ReportTest):
    def look(self, page, probe, *flags):
        probed = self.folder / "probed.html"
        probed.write_text(page.replace("<title>", CATCHER + "<title>", 1) + HARNESS % probe, encoding="utf-8")
        # The sandbox refuses to run as root, as in a container. No name resolves, so nothing reaches the network.
        done = self.run_command("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                                f"--user-data-dir={self.folder / 'browser'}", *flags, "--dump-dom", probed.as_uri())
        found = re.search(r"<output>(.*)</output>", done.stdout, re.S)
        self.assertIsNotNone(found, done.stderr[-2000:])
        seen = json.loads(html.unescape(found[1]))
        self.assertEqual(seen["errors"], [])
        return seen["value"]

    def test_advice_leads_to_the_source_and_the_code(self):
        seen = self.look(self.report(SLOW), """
            const seen = { advice: one(".finding .text").textContent };
            click(one(".finding h3 a"));
            seen.line = texts("#source .chosen .code");
            click(one("#source .chosen .ran a"));
            seen.panes = [...one(".trace:has(.chosen)").querySelectorAll(".pane")].map((pane) =>
              [...pane.querySelectorAll(".chosen")].map((row) => row.textContent).join("\\n"));
            seen.nodes = texts(".node").join("\\n");
            const bridge = [...document.querySelectorAll(".node")].find((node) => /bridge/.test(node.textContent));
            click(bridge);
            seen.showsBridge = texts(".trace b").includes(`Trace #${bridge.dataset.trace}`);
            return seen;""")
        self.assertEqual(seen["advice"], "This Point is allocated because it is stored in cache.")
        self.assertEqual(seen["line"], ["            cache[i % 1024] = Point(i)"])
        recorded, optimized, machine = seen["panes"]
        self.assertIn("allocate(Point", recorded)
        self.assertIn("allocate(Point", optimized)
        self.assertIn("mov ", machine)
        self.assertRegex(seen["nodes"], r"(?s)preamble.*loop.*bridge")
        self.assertTrue(seen["showsBridge"])

    def test_hostile_text_is_shown_as_it_is(self):
        name = "<img src=x onerror=document.title='hacked'>\"&lt;.vp"
        seen = self.look(self.report(HOSTILE, name=name), """
            openAll();
            document.querySelectorAll(".node").forEach(click);
            return { title: document.title, images: texts("img, main script"), source: texts("#source .code"),
                     advice: texts(".finding code") };""")
        self.assertEqual((seen["title"], seen["images"]), (f"vjit report: {name}", []))
        self.assertIn(f"# {MARKUP}", seen["source"])
        self.assertIn(MARKUP + "\ufffd" * 4 + "1", seen["advice"])

    def test_it_is_named_after_the_script_and_not_the_busiest_module(self):
        self.write("helper.vp", "def work():\n    for i in range(100_000):\n        str(i)\n")
        page = self.report(busy("from helper import work"))
        self.assertEqual(self.look(page, "return document.title;"), "vjit report: main.vp")

    def test_an_empty_run_in_the_dark(self):
        probe = """const { color, backgroundColor } = getComputedStyle(document.body);
                   return [one("#loops").textContent, color, backgroundColor];"""
        text, *colours = self.look(self.report("pass"), probe, "--blink-settings=preferredColorScheme=0")
        self.assertIn("Nothing was compiled.", text)
        ink, paper = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
        self.assertGreater(ink, paper + 500)
