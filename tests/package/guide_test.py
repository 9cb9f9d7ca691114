"""The snippets of docs/embedding.md and the example hosts, built against the installed package."""

from package import WARNINGS, InstalledTest, promised_output, run, snippets

HEADERS = ("algorithm", "functional", "iostream", "map", "span", "vector", "vjit/vjit.hpp")


class GuideTest(InstalledTest):
    def test_first_host_builds_with_cmake(self):
        source = snippets("cpp")[0]
        self.write("host.cpp", source)
        self.write("CMakeLists.txt", snippets("cmake")[0])
        self.assertEqual(run(self.build(self.folder) / "host"), promised_output(source))

    def test_first_host_builds_with_pkg_config(self):
        source = snippets("cpp")[0]
        self.write("host.cpp", source)
        (command,) = snippets("sh")
        run("sh", "-c", command, cwd=self.folder, env=self.pkg_config_path)
        self.assertEqual(run(self.folder / "host"), promised_output(source))

    def test_cpp_snippets_print_what_they_promise(self):
        bodies = snippets("cpp")[1:]
        self.assertGreater(len(bodies), 5)
        # One program for all of them, which compiles much sooner than one each.
        source = self.write("guide.cpp", "".join([
            *(f"#include <{header}>\n" for header in HEADERS),
            "int main(int, char** arguments) {\n",
            *(f"if (std::stoi(arguments[1]) == {index}) {{\n{body}}}\n" for index, body in enumerate(bodies)),
            "}\n"]))
        run("c++", "-std=c++20", *WARNINGS, source, "-o", self.folder / "guide", *self.flags("vjit"))
        for index, body in enumerate(bodies):
            with self.subTest(body):
                self.assertNotEqual(promised_output(body), "")
                self.assertEqual(run(self.folder / "guide", str(index)), promised_output(body))

    def test_c_snippet_prints_what_it_promises(self):
        (source,) = snippets("c")
        for library in ("vjit", "vjit-static"):
            run("cc", "-std=c99", *WARNINGS, self.write("host.c", source), "-o", self.folder / "host", *self.flags(library))
            self.assertEqual(run(self.folder / "host"), promised_output(source))

    def test_examples(self):
        warnings = " ".join(WARNINGS)
        built = self.build(self.prefix / "share/doc/vjit/examples/embedding", f"-DCMAKE_C_FLAGS={warnings}",
                           f"-DCMAKE_CXX_FLAGS={warnings}")
        self.assertEqual(run(built / "minimal"), "sum of squares: 333833500\nrefused: TypeError\n")
        self.assertEqual(run(built / "game_loop"),
                         "wave 1\nwave 2\nwave 3\nwave 4\nafter 600 frames: 410 arrived, 199 on their way\n")
        self.assertEqual(run(built / "rule_service").splitlines(), [
            "honest: served 200 for 40843.75",
            "spinner: served 199 for 497.50, time limit x1",
            "hoarder: served 199 for 497.50, MemoryError x1",
            "diver: served 199 for 497.50, RecursionError x1"])
