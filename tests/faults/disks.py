"""Small disks that a test can fill. They exist in a mount namespace, so they need no root and leave no trace."""

import errno
import subprocess
from contextlib import contextmanager
from pathlib import Path

from stack.process import DIES_WITH_PARENT

_MOUNT_AND_WAIT = 'for folder; do mount -t tmpfs -o size=192m tmpfs "$folder" || exit; done; echo; exec cat'


class SmallDisks:
    """Each of these servers, once started, has its `data` folder on a disk of its own."""

    def __init__(self, servers):
        folders = [server.folder / "data" for server in servers]
        for folder in folders:
            folder.mkdir(exist_ok=True)
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT_AND_WAIT, "sh", *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline(), "these tests need user namespaces, to mount a tmpfs"
        enter = ("nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials")
        for server in servers:
            server.launcher = (*enter, "env", f"--chdir={server.folder}", *DIES_WITH_PARENT)

    def close(self):
        self._holder.communicate()

    def data_of(self, server):
        return Path(f"/proc/{self._holder.pid}/root{server.folder}/data")

    @contextmanager
    def full(self, servers):
        """Yields a function that takes up whatever has been freed meanwhile."""
        ballasts = [self.data_of(server) / ".ballast" for server in servers]

        def fill():
            for ballast in ballasts:
                _grow(ballast)

        try:
            fill()
            yield fill
        finally:
            for ballast in ballasts:
                ballast.unlink(missing_ok=True)


def _grow(path):
    with path.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            assert error.errno == errno.ENOSPC
