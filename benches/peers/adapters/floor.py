"""No dispatcher: the client itself syncs one block and starts the program. Nothing does less."""

import os
from collections.abc import Sequence

from adapters import Peer, Submit

BLOCK = bytes(4096)


class Adapter(Peer):
    durability = "one block, written over and synced"

    def start(self) -> None:
        self.log = os.open(self.folder / "journal", os.O_WRONLY | os.O_CREAT)
        self.cleanup.callback(os.close, self.log)

    def connect(self) -> Submit:
        def submit(job: int) -> None:
            os.pwrite(self.log, BLOCK, 0)
            os.fdatasync(self.log)
            os.waitpid(os.posix_spawn(self.command[0], [*self.command, str(job)], {}), 0)

        return submit

    def finished(self, jobs: Sequence[int]) -> bool:
        return True
