"""The installed package, as a project outside the checkout uses it."""
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from harness import PATIENCE, SOUK, GridTest

BUILD = Path(SOUK).parents[1]

TOUR = """1 pair 1 1 1
0 a 0 \\(\\)
3 a 3 \\(exit\\)
task 0
task 3
oops
copy
ended 0
cancelled 1
2 the command is empty.*
2 'colour' is not the name of a job option.*
2 'cpus' needs a value.*
2 --mem .*
2 --array does not go with a workflow.*
2 there is no job 99.*
3 .*nowhere.*
"""


class Package(GridTest):
    def call(self, *words, **keywords):
        result = subprocess.run(words, capture_output=True, text=True, timeout=5 * PATIENCE, cwd=self.work,
                                **keywords)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def build_outside(self, prefix):
        shutil.copytree(Path(__file__).parent / "outside", self.root / "outside")
        # Libraries that were built with a sanitizer link only with its flags.
        cache = (BUILD / "CMakeCache.txt").read_text()
        settings = re.findall(r"^CMAKE_CXX_(?:COMPILER|FLAGS):.*", cache, re.MULTILINE)
        self.call("cmake", "-G", "Ninja", "-S", self.root / "outside", "-B", self.root / "built",
                  f"-DCMAKE_PREFIX_PATH={prefix}", *(f"-D{setting}" for setting in settings))
        self.call("cmake", "--build", self.root / "built")
        return self.root / "built"

    def test_a_project_builds_and_runs_against_a_prefix_that_has_been_moved(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.root / "first")
        prefix = (self.root / "first").rename(self.root / "moved here")
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(BUILD.parent), file.read_text(), file)
        built = self.build_outside(prefix)
        self.enterContext(mock.patch("harness.SOUK", str(prefix / "bin/souk")))
        home, _ = self.grid("a")
        self.assertIn("forecast", home.text("sim", "--help"))

        (self.work / "in.txt").write_text("staged")
        (self.work / "flow.toml").write_text(
            "[[task]]\nname = 'copy'\nshell = 'cp in.txt flow.txt'\ninputs = 'in.txt'\noutputs = '*w.txt'")
        toured = self.call(built / "tour", home.directory, env={"PATH": "/usr/bin:/bin"})
        self.assertRegex(toured, rf"\A{TOUR}\Z")
        self.assertEqual(self.lines_of("out.txt") + self.lines_of("flow.txt"), ["staged"] * 2)
        self.node("b", join=home)
        hopper = ["--agent", built / "libhopper.so", "--", "b", "a"]
        self.assertEqual(home.text("run", "--require", "name=a", *hopper), "b\na")
