"""A real PgBouncer on loopback, in front of one of the tests' databases."""

import os
import shutil
import socket
import subprocess

from sqlalchemy import make_url

from .outside import free_port
from .world import until

PROGRAM = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class PgBouncer:
    def __init__(self, folder, direct_url):
        self._folder = folder
        self._direct = make_url(direct_url)
        self._process = None

    async def start(self, **settings):
        """Start it with these lines of its configuration, and return the database's address through it."""
        direct = self._direct
        port = free_port()
        target = f"host={direct.host} port={direct.port or 5432} user={direct.username}"
        if direct.password:
            target += f" password={direct.password}"
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
        if os.geteuid() == 0:
            settings["user"] = "nobody"  # It refuses to run as root.
        lines = ["[databases]", f"{direct.database} = {target}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        configuration = self._folder / "pgbouncer.ini"
        configuration.write_text("\n".join(lines) + "\n")
        self._process = subprocess.Popen([PROGRAM, "--quiet", configuration])
        await until(lambda: _is_listening(port))
        return direct.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
