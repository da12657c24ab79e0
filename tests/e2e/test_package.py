"""The installed package, as a project outside the checkout uses it."""
import re
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from harness import GridTest
from installation import BUILD, SOURCE, call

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
    prefix: Path
    built: Path

    @classmethod
    def setUpClass(cls):
        """Installs into a prefix, moves that, and builds one project against it for all the tests."""
        root = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="souk-")))
        call("cmake", "--install", BUILD, "--prefix", root / "first")
        cls.prefix, cls.built = (root / "first").rename(root / "moved here"), root / "built"
        project = shutil.copytree(SOURCE / "tests/e2e/outside", root / "outside")
        shutil.copytree(SOURCE / "examples/agents/first", project / "first")
        # Libraries that were built with a sanitizer link only with its flags.
        cache = (BUILD / "CMakeCache.txt").read_text()
        settings = re.findall(r"^CMAKE_CXX_(?:COMPILER|FLAGS):.*", cache, re.MULTILINE)
        call("cmake", "-G", "Ninja", "-S", project, "-B", cls.built, f"-DCMAKE_PREFIX_PATH={cls.prefix}",
             *(f"-D{setting}" for setting in settings))
        call("cmake", "--build", cls.built)

    def test_an_agent_built_outside_gives_the_same_answer_moved_ten_times_as_unmoved(self):
        library = Path(shutil.copy(self.built / "first/libwanderer.so", self.root))
        home = self.node("home", cpus=0)
        jobs = [home.submit("--require", "name=a", "--agent", library, "--", *route)
                for route in ([], ["b", "a"])]
        library.unlink()
        for name in "ba":
            self.node(name, join=home)
        home.souk("wait", *jobs)
        total = sum(number * number for number in range(1_000_001))
        self.assertEqual([home.text("logs", job) for job in jobs],
                         [f"{total} after 0 moves", f"{total} after 10 moves"])

    def test_a_project_builds_and_runs_against_a_prefix_that_has_been_moved(self):
        prefix, built = self.prefix, self.built
        for file in prefix.rglob("*.cmake"):
            self.assertNotIn(str(BUILD.parent), file.read_text(), file)
        self.enterContext(mock.patch("harness.SOUK", str(prefix / "bin/souk")))
        home, _ = self.grid("a")
        self.assertIn("forecast", home.text("sim", "--help"))

        (self.work / "in.txt").write_text("staged")
        (self.work / "flow.toml").write_text(
            "[[task]]\nname = 'copy'\nshell = 'cp in.txt flow.txt'\ninputs = 'in.txt'\noutputs = '*w.txt'")
        toured = call(built / "tour", home.directory, cwd=self.work, env={"PATH": "/usr/bin:/bin"})
        self.assertRegex(toured, rf"\A{TOUR}\Z")
        self.assertEqual(self.lines_of("out.txt") + self.lines_of("flow.txt"), ["staged"] * 2)
        self.node("b", join=home)
        hopper = ["--agent", built / "libhopper.so", "--", "b", "a"]
        self.assertEqual(home.text("run", "--require", "name=a", *hopper), "b\na")
