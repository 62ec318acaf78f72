"""Celery (prefork) on Redis. No result is stored; the late acknowledgement marks a job done."""

import subprocess
import sys
from collections.abc import Sequence

from celery import Celery
from redis import Redis

from adapters import HOST, SLOTS, WORKERS, Peer, Submit, wait_for_port

PORT = 26379

app = Celery(broker=f"redis://{HOST}:{PORT}")
app.conf.update(task_acks_late=True, task_ignore_result=True, worker_disable_rate_limits=True)


@app.task(name="stamp")
def stamp(command: list[str]) -> None:
    subprocess.run(command, check=True)


class Adapter(Peer):
    durability = "appendonly yes, appendfsync always, task_acks_late"

    def start(self) -> None:
        self.spawn(
            *(self.prefix / "conda/bin/redis-server", "--bind", HOST, "--port", str(PORT)),
            *("--appendonly", "yes", "--appendfsync", "always", "--save", ""),
        )
        wait_for_port(PORT)
        for index in range(WORKERS):
            self.spawn(
                *(sys.executable, "-m", "celery", "--app", __name__, "worker"),
                *(f"--concurrency={SLOTS}", f"--hostname=worker{index}@localhost"),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            )
        self.monitor = self.cleanup.enter_context(Redis(HOST, PORT))

    def connect(self) -> Submit:
        producer = app.amqp.Producer(self.cleanup.enter_context(app.connection_for_write()))
        return lambda job: stamp.apply_async([[*self.command, str(job)]], producer=producer)

    def finished(self, jobs: Sequence[int]) -> bool:
        return not self.monitor.exists("celery", "unacked")
