"""Visit the given ports of 127.0.0.1 without a password or a key, and print the answers as JSON.

Started by root, this first becomes the user `nobody`. An answer is an HTTP status, "closed" if
the port hung up, or else the first bytes that it sent.
"""

import contextlib
import json
import os
import pwd
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

WEBSOCKET = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: prefect\r\n"
)
PAGES = ("/", "/health", "/metrics", "/ui-settings", "/api/health", "/api/admin/settings")
VISITS = [
    *((path, "", False) for path in PAGES),
    ("/api/health", "Authorization: Basic ZWlnbmV0Og==\r\n", False),  # An empty password.
    ("/api/events/in", WEBSOCKET, False),
    ("/api/events/out", WEBSOCKET, False),
    ("/", "", True),
]


def answer(port, path, headers, encrypted):
    reply = b""
    connection = socket.socket()
    connection.settimeout(120)
    connection.connect(("127.0.0.1", port))
    with contextlib.suppress(ssl.SSLError, ConnectionError):
        if encrypted:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            connection = context.wrap_socket(connection)
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n".encode())
        reply = connection.recv(64)
    connection.close()
    if reply.startswith(b"HTTP/"):
        return reply.split()[1].decode()
    return repr(reply) if reply else "closed"


def answers(port):
    with ThreadPoolExecutor(len(VISITS)) as pool:
        return list(pool.map(lambda visit: answer(port, *visit), VISITS))


if __name__ == "__main__":
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
    print(json.dumps([answers(int(port)) for port in sys.argv[1:]]))
