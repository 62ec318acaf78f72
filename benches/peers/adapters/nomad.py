"""Nomad: one server, two clients, a parameterized raw_exec job. Slots are shares of CPU."""

from collections.abc import Sequence
from http.client import HTTPConnection
from typing import Any

import adapters
from adapters import HOST, SLOTS, WORKERS, Peer, Submit, wait_for_port
from common import wait_until

PORT = 24640
SLOT_MHZ = 100
PROBES = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
AGENT = """
name = "agent{index}"
data_dir = "{data}"
log_level = "warn"
disable_update_check = true
bind_addr = "{host}"
advertise {{ http = "{host}" rpc = "{host}" serf = "{host}" }}
ports {{ http = {http} rpc = {rpc} serf = {serf} }}
consul {{
  address = "unix://{data}/no-consul" # an agent always looks for Consul once started
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}}
"""
SERVER = """
server {
  enabled = true
  bootstrap_expect = 1
  default_scheduler_config { scheduler_algorithm = "spread" }
}
"""
CLIENT = f"""
plugin "raw_exec" {{ config {{ enabled = true }} }}
client {{
  enabled = true
  servers = ["{HOST}:{PORT + 1}"]
  network_interface = "lo"
  cpu_total_compute = {SLOTS * SLOT_MHZ}
  gc_max_allocs = 10000
  gc_disk_usage_threshold = 100
  options {{ "fingerprint.denylist" = "{PROBES}" "driver.allowlist" = "raw_exec" }}
}}
"""


def call(connection: HTTPConnection, path: str, body: object = None) -> Any:
    return adapters.call(connection, f"/v1/{path}", body, {})


class Adapter(Peer):
    durability = "Raft log in BoltDB, synced on commit (default)"
    burst_jobs = 200

    def start(self) -> None:
        self._agent(0, SERVER)
        wait_for_port(PORT)
        self.monitor = self._open()
        # A client that registers before the keyring exists backs off for about 20 s.
        wait_until(lambda: call(self.monitor, "operator/keyring/keys"), 60, 0.02)
        for index in range(1, WORKERS + 1):
            self._agent(index, CLIENT)
        wait_until(lambda: self._ready_clients() == WORKERS, 90, 0.02)
        task = {
            "Name": "stamp",
            "Driver": "raw_exec",
            "Config": {"command": self.command[0], "args": [self.command[1], "${NOMAD_META_id}"]},
            "Resources": {"CPU": SLOT_MHZ, "MemoryMB": 16},
            "LogConfig": {"Disabled": True},
        }
        job = {
            "ID": "stamp",
            "Type": "batch",
            "ParameterizedJob": {"MetaRequired": ["id"]},
            "TaskGroups": [{"Name": "stamp", "Tasks": [task]}],
        }
        call(self.monitor, "jobs", {"Job": job})

    def connect(self) -> Submit:
        connection = self._open()
        return lambda job: call(connection, "job/stamp/dispatch", {"Meta": {"id": str(job)}})

    def finished(self, jobs: Sequence[int]) -> bool:
        return bool(call(self.monitor, "job/stamp/summary")["Children"]["Dead"] == len(jobs))

    def _agent(self, index: int, role: str) -> None:
        port, data = PORT + 10 * index, self.folder / f"agent{index}"
        common = AGENT.format(
            index=index, data=data, host=HOST, http=port, rpc=port + 1, serf=port + 2
        )
        config = data.with_suffix(".hcl")
        config.write_text(common + role)
        # Unprivileged, so that it makes no cgroups or mounts on the host.
        self.spawn(self.prefix / "conda/bin/nomad", "agent", "-config", config, user="nobody")

    def _open(self) -> HTTPConnection:
        connection = HTTPConnection(HOST, PORT, timeout=60)
        connection.connect()
        self.cleanup.callback(connection.close)
        return connection

    def _ready_clients(self) -> int:
        return sum(node["Status"] == "ready" for node in call(self.monitor, "nodes?stale"))
