"""A real Dovecot on loopback, and the mail that tests put into it."""

import getpass
import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import make_msgid
from pathlib import Path

from imapclient import IMAPClient

from .outside import certificate, free_port

PROGRAM = shutil.which("dovecot") or shutil.which("dovecot", path="/usr/sbin")
PASSWORD = "zq-secret pass word"
CERTIFIED_NAME = "imap.example.org"
HELPER_PASSWORD = "helper"  # It opens every mailbox, so that a test can deliver whatever the user's password is.
CONFIGURATION = """
protocols = imap
listen = 127.0.0.1
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:~/mail
mail_fsync = never
ssl = {ssl}
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/certificate.pem
disable_plaintext_auth = no
auth_failure_delay = 0
auth_verbose = yes
namespace inbox {{
  inbox = yes
  mailbox Kept {{
    special_use = \\Archive
  }}
  mailbox Everything {{
    special_use = \\All
  }}
}}
passdb {{
  driver = static
  args = password={helper_password}
}}
passdb {{
  driver = passwd-file
  args = scheme=PLAIN {folder}/passwords/%u
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/homes/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def letter(subject, body="Hello.", sender="School <office@school.example>", attachments=(), **headers):
    """An email. Each attachment is a name, a MIME type and bytes."""
    message = EmailMessage()
    message["From"] = sender
    message["To"] = "ann@example.org"
    message["Subject"] = subject
    message["Message-ID"] = make_msgid(domain="example.org")
    for name, value in headers.items():
        message[name] = value
    message.set_content(body)
    for name, mime, content in attachments:
        message.add_attachment(content, *mime.split("/"), filename=name)
    return message.as_bytes()


class Dovecot:
    """It has the user ann. Its certificate is self-signed, for CERTIFIED_NAME."""

    def __init__(self, has_tls=True):
        # Not under pytest's folder, which is too deep for a socket's path, and closed to other users.
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot"))
        self.port = free_port()
        self.tls_port = free_port() if has_tls else 0
        self.address = f"127.0.0.1:{self.port}"
        self.certificate = self.folder / "certificate.pem"
        self._account = pwd.getpwnam("nobody" if os.geteuid() == 0 else getpass.getuser())  # It keeps no mail as root.
        self._process = None

    def __enter__(self):
        certificate(self.certificate, CERTIFIED_NAME)
        configuration = CONFIGURATION.format(
            folder=self.folder,
            user=self._account.pw_name,
            group=grp.getgrgid(self._account.pw_gid).gr_name,
            ssl="yes" if self.tls_port else "no",
            port=self.port,
            tls_port=self.tls_port,
            helper_password=HELPER_PASSWORD,
        )
        (self.folder / "dovecot.conf").write_text(configuration)
        (self.folder / "passwords").mkdir()
        os.chown(self.folder, self._account.pw_uid, self._account.pw_gid)
        self.set_password("ann", PASSWORD)
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        self._process = subprocess.Popen([PROGRAM, "-F", "-c", self.folder / "dovecot.conf"])
        while not self._is_listening():
            assert self._process.poll() is None, "Dovecot did not start"
            time.sleep(0.01)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def set_password(self, user, password):
        path = self.folder / "passwords" / user
        was_read = path.exists()
        path.write_text(f"{user}:{password}\n")
        if was_read:
            time.sleep(1.1)  # Dovecot looks at the file once a second.

    @contextmanager
    def client(self, user="ann"):
        with IMAPClient("127.0.0.1", self.port, ssl=False, timeout=30) as client:
            client.login(user, HELPER_PASSWORD)
            yield client

    def deliver(self, *messages, user="ann", folder="INBOX", arrived=None):
        with self.client(user) as client:
            if not client.folder_exists(folder):
                client.create_folder(folder)
            dated = {"date": arrived} if arrived else {}
            client.multiappend(folder, [{"msg": message} | dated for message in messages])

    def flags(self):
        """The flags of each message in ann's inbox, without Recent."""
        with self.client() as client:
            client.select_folder("INBOX", readonly=True)
            return [set(flags) - {b"\\Recent"} for flags in client.get_flags(client.search()).values()]

    def renumber(self):
        """Give ann's inbox a new UIDVALIDITY and new UIDs, by losing its index."""
        with self.client() as client:
            before = client.folder_status("INBOX")[b"UIDVALIDITY"]
        for path in (self.folder / "homes/ann/mail").glob("dovecot*"):
            if "uidvalidity" not in path.name:
                path.unlink()
        with self.client() as client:
            assert client.folder_status("INBOX")[b"UIDVALIDITY"] != before

    def logged(self, words):
        """How often its log has these words."""
        return (self.folder / "log").read_text().count(words)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
