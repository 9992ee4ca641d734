"""A real Radicale in a thread, on which each user has one calendar."""

import logging
import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx
from radicale import Application, config

PASSWORDS = {"owner": "p@ss wörd zq9", "friend": "another-zq9"}


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_arguments):
        pass


class Radicale:
    def __init__(self, folder):
        folder.mkdir()
        self._users = folder / "users"
        self.passwords = dict(PASSWORDS)
        self.set_password("owner", PASSWORDS["owner"])
        login = {"type": "htpasswd", "htpasswd_filename": str(self._users), "htpasswd_encryption": "plain"}
        configuration = config.load()
        storage = {"filesystem_folder": str(folder / "store")}
        configuration.update({"auth": login | {"delay": "0"}, "storage": storage}, "test")
        logging.getLogger("radicale").setLevel(logging.CRITICAL)
        self._application = Application(configuration)
        self.requests = []
        self.interfere = lambda method: None  # May return a status line, which is then the answer.
        self.rewrite = None  # May change the content of each reply, but not its length.
        self.httpd = make_server("127.0.0.1", 0, self._answer, handler_class=QuietHandler)
        self.url = f"http://127.0.0.1:{self.httpd.server_port}"

    def use_tls(self, context):
        self.httpd.socket = context.wrap_socket(self.httpd.socket, server_side=True)

    def set_password(self, user, password):
        self.passwords[user] = password
        self._users.write_text("".join(f"{name}:{word}\n" for name, word in self.passwords.items()), encoding="utf-8")

    def send(self, method, path, content=b""):
        """Make a request as the user whose path it is."""
        user = path.split("/")[1]
        login = (user, self.passwords[user])
        response = httpx.request(method, self.url + path, content=content, auth=login, timeout=None)
        return response.raise_for_status().text

    def add_calendar(self, path, name, component="VEVENT"):
        components = f'<C:supported-calendar-component-set><C:comp name="{component}"/>'
        properties = f"<displayname>{name}</displayname>{components}</C:supported-calendar-component-set>"
        names = 'xmlns="DAV:" xmlns:C="urn:ietf:params:xml:ns:caldav"'
        self.send("MKCALENDAR", path, f"<C:mkcalendar {names}><set><prop>{properties}</prop></set></C:mkcalendar>")

    def _answer(self, environment, respond):
        self.requests.append(environment["REQUEST_METHOD"])
        status = self.interfere(environment["REQUEST_METHOD"])
        if status:
            respond(status, [])
            return []
        if self.rewrite:
            environment.pop("HTTP_ACCEPT_ENCODING", None)
            return map(self.rewrite, self._application(environment, respond))
        return self._application(environment, respond)


@contextmanager
def running_radicale(folder):
    server = Radicale(folder)
    with server.httpd:
        threading.Thread(target=server.httpd.serve_forever, args=[0.01], daemon=True).start()
        for user in PASSWORDS:
            server.add_calendar(f"/{user}/home/", f"Home of {user}")
        yield server
        server.httpd.shutdown()
