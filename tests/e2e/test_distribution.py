"""The .deb and the tarball, each installed into a private root and used by an unprivileged user."""
import os
import re
from pathlib import Path
from unittest import mock

import harness
from harness import GridTest, numbered_lines
from hosts import Host
from installation import BUILD, UNPRIVILEGED, call, give_away, hide, libraries_of


class Distribution(GridTest):
    def pack(self, pattern, *options):
        call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.root / "packed", *options)
        return next((self.root / "packed").glob(pattern))

    def run_the_first_example(self, prefix, enter=()):
        """Leaves its node running."""
        self.enterContext(mock.patch("harness.SOUK", str(prefix / "bin/souk")))
        give_away(self.work)
        home = give_away(self.root / "home")
        user = self.client(prefix=[*enter, *UNPRIVILEGED, "env", f"HOME={home}", "SOUK_DIR="])
        self.assertNotEqual(user.text("run", "--", "id", "-u"), "0")
        user.submit("--array", "1-100", "--", "echo", "%{task}")
        user.souk("wait", "last")
        self.assertEqual(user.logs("last"), numbered_lines(100))
        (self.work / "sweep.csv").write_text("first,last\n1,2\n3,4\n")
        user.finish("--each-row", "sweep.csv", "--stdout", "%{first}.txt", "--", "seq", "%{first}", "%{last}")
        self.assertEqual(self.lines_of("1.txt") + self.lines_of("3.txt"), list("1234"))
        self.assertIn("forecast", user.text("sim", "--help"))
        self.assertTrue(os.access(Path(user.text("snakemake", "profile")) / "souk-cancel", os.X_OK))
        return user

    def test_the_deb_installs_runs_and_is_removed(self):
        package = self.pack("*.deb", "-G", "DEB", "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none")
        root = self.root / "system"
        (root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ["dpkg", f"--root={root}", f"--log={self.root}/dpkg.log",
                "--force-depends,not-root,bad-path,script-chrootless,unsafe-io"]
        call(*dpkg, "--install", package)
        self.assertRegex((root / "etc/passwd").read_text(), r"\Asouk:.*:/var/lib/souk:")
        self.assertTrue((root / "etc/xdg/snakemake/souk/config.yaml").exists())

        programs = list((root / "usr/bin").iterdir())
        self.assertEqual(call(harness.SOUK, "--version"), "souk " + call("dpkg", "-f", package, "Version"))
        needed = set(re.findall(r"NEEDED +(lib\S+)", call("objdump", "-p", *programs)))
        owners = call("dpkg", "-S", *(f"*-linux-gnu/{name}" for name in needed))
        depends = call("dpkg", "-f", package, "Depends")
        for owner in re.findall(r"^([^:]+):", owners, re.M):
            self.assertIn(owner, depends)

        self.run_the_first_example(root / "usr").souk("down")
        call(*dpkg, "--remove", "souk")
        self.assertFalse((root / "usr").exists())

    def test_the_tarball_runs_anywhere_on_a_host_without_its_libraries(self):
        host = Host(self, "bare")
        prefix = give_away(self.root / "home") / "unpacked here"
        prefix.mkdir()
        call("tar", "-xf", self.pack("*.tar.zst", "-G", "TZST"), "-C", prefix, "--strip-components=1")
        programs = list((prefix / "bin").iterdir())
        self.assertEqual({library.parent for library in libraries_of(*programs)}, {prefix / "lib/souk"})
        hide(host, libraries_of(*(BUILD / "bin" / program.name for program in programs)))
        user = self.run_the_first_example(prefix, host.prefix)

        # A guest's sandbox covers the home in which the program and its libraries lie.
        guest = self.user("guest", user, prefix=host.prefix)
        self.assertEqual(guest.text("run", "--scratch", "--", "sh", "-c", "echo $HOME"), "/tmp")
        tour = guest.text("run", "--agent", BUILD / "agents/tour.so", "--", self.work / "sweep.csv")
        self.assertEqual(tour, "bare: no such file")
