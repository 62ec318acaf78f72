"""One module for each dispatcher, each with a class `Adapter` derived from `Peer`."""

import json
import os
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil

from common import wait_until

HOST = "127.0.0.1"
WORKERS = 2
SLOTS = 10

Submit = Callable[[int], object]


class Peer(ABC):
    durability: str
    burst_jobs = 3000
    first_job = 0  # What the first job stamps, where the server numbers them itself.

    def __init__(self, prefix: Path, folder: Path) -> None:
        self.prefix = prefix
        self.folder = folder
        self.stamps = folder / "stamps"
        self.command = [str(prefix / "bin/stamp"), str(self.stamps)]  # the job id follows
        self.cleanup = ExitStack()
        self._roots: list[psutil.Popen] = []

    @abstractmethod
    def start(self) -> None:
        """Start the server on empty state, and the workers. Return once jobs are accepted."""

    @abstractmethod
    def connect(self) -> Submit:
        """Open a persistent connection; the result submits one job in one request."""

    @abstractmethod
    def finished(self, jobs: Sequence[int]) -> bool:
        """Whether the server has recorded `jobs` (all so far, in order of start) as done."""

    def spawn(self, *command: str | Path, user: str | None = None, **env: str) -> psutil.Popen:
        """Start a process that counts towards the peer's memory and ends with the run."""
        root = Path(__file__).parents[1]
        env |= {"PATH": os.defpath, "PYTHONPATH": str(root), "TMPDIR": str(self.folder)}
        with (self.folder / "log").open("ab") as log:
            process = psutil.Popen(
                command,
                cwd=self.folder,
                env=env,
                user=user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._roots.append(process)
        self.cleanup.callback(_stop, process)
        return process

    def processes(self) -> list[psutil.Process]:
        return [member for root in self._roots for member in _family(root)]


def call(connection: HTTPConnection, path: str, body: object, headers: dict[str, str]) -> Any:
    """GET, or POST if there is a body, with JSON both ways."""
    method, text = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    connection.request(method, path, text, headers)
    response = connection.getresponse()
    content = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{path}: {response.status} {content!r}")
    return json.loads(content)


def wait_for_port(port: int) -> None:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    wait_until(listening, 60, 0.01)


def _family(root: psutil.Process) -> list[psutil.Process]:
    try:
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _stop(root: psutil.Process) -> None:
    family = _family(root)
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        root.terminate()
        root.wait(5)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
