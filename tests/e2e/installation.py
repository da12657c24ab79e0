"""Installs what has been built, and runs it as someone else, away from the checkout."""
import os
import re
import subprocess
from pathlib import Path

from harness import PATIENCE, SOUK, as_words

BUILD = Path(SOUK).parents[1]
SOURCE = Path(__file__).resolve().parents[2]
NOBODY = 65534
UNPRIVILEGED = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] * (os.geteuid() == 0)
GLIBC = re.compile(r"ld-linux|lib(c|m|pthread|resolv)\.so")


def call(*words, **keywords):
    """Returns what the program printed, on either stream. It must succeed."""
    ended = subprocess.run(as_words(words), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT, text=True, timeout=5 * PATIENCE, **keywords)
    assert ended.returncode == 0, f"{words}: {ended.stdout}"
    return ended.stdout


def libraries_of(*programs):
    """The files that they load, less glibc's."""
    found = re.findall(r"=> (.*) \(0x", call("ldd", *programs))
    return {Path(path).resolve() for path in found if not GLIBC.match(Path(path).name)}


def give_away(directory):
    """Makes it the unprivileged user's."""
    directory.mkdir(exist_ok=True)
    directory.parent.chmod(0o755)
    if UNPRIVILEGED:
        os.chown(directory, NOBODY, NOBODY)
    return directory


def hide(host, files):
    """Makes them look empty on that host."""
    host.run("; ".join(f"mount --bind /dev/null {file}" for file in files))
