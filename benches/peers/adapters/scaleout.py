"""scaleout with its embedded catalog. A job is an execution, run by the `command` launcher."""

import os
import ssl
from collections.abc import Sequence
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any

from adapters import HOST, SLOTS, WORKERS, Peer, Submit, call, wait_for_port
from common import wait_until

PORT = 28391
PROJECT = Path(__file__).parents[3] / "examples/sales/Sales.dtproj"
START = {"folder": "Peers", "project": "Sales", "package": "CopyProducts.dtsx"}


class Adapter(Peer):
    durability = "the default: every start and status is synced before it is acknowledged"
    first_job = 2  # The deployment takes the first id.

    def start(self) -> None:
        self.executable = os.environ["SCALEOUT_EXECUTABLE"]
        self.data = self.folder / "master"
        self.spawn(
            *(self.executable, "master", "--data", self.data),
            SCALEOUT_BIND_ADDRESS=HOST,
            SCALEOUT_PORT_NUMBER=str(PORT),
        )
        wait_for_port(PORT)
        wait_until((self.data / "address").exists, 60)
        token = (self.data / "admin.token").read_text().strip()
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.tls = ssl.create_default_context(cafile=self.data / "certs/ca.pem")
        self.monitor = self._open()
        for index in range(WORKERS):
            join = self._call(self.monitor, "tokens", {"role": "worker"})["token"]
            self.spawn(
                *(self.executable, "worker", "--data", self.folder / f"worker{index}"),
                *("--join", join),
                SCALEOUT_MAX_TASK_COUNT=str(SLOTS),
                SCALEOUT_TASK_REQUEST_MAX_CPU="100",  # no peer holds back when the CPU is busy
                SCALEOUT_LAUNCHER="command",
                SCALEOUT_LAUNCHER_COMMAND='"{}" "{}" {{execution_id}}'.format(*self.command),
            )
        self._administer("deploy", PROJECT, "--folder", START["folder"])
        wait_until(lambda: len(self._call(self.monitor, "workers")) == WORKERS, 60)
        for worker in self._call(self.monitor, "workers"):
            self._administer("workers", "enable", worker["id"])

    def connect(self) -> Submit:
        connection = self._open()
        return lambda _: self._call(connection, "executions", START)

    def finished(self, jobs: Sequence[int]) -> bool:
        return bool(self._call(self.monitor, "master")["unfinished_tasks"] == 0)

    def _administer(self, *arguments: str | Path) -> None:
        if self.spawn(self.executable, *arguments, "--data", self.data).wait(60):
            raise RuntimeError(f"{arguments} failed")

    def _open(self) -> HTTPSConnection:
        connection = HTTPSConnection(HOST, PORT, timeout=60, context=self.tls)
        connection.connect()
        self.cleanup.callback(connection.close)
        return connection

    def _call(self, connection: HTTPSConnection, path: str, body: object = None) -> Any:
        return call(connection, f"/api/v1/{path}", body, self.headers)
