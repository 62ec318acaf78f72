"""report.py RESULTS CHART: print the medians of the JSON lines as tables, and draw the ratios."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from chart import Comparison, draw
from common import FLOOR

Result = dict[str, Any]

OURS = "scaleout"
NOT_DURABLE = "hq"
NAMES = {
    OURS: OURS,
    "celery_redis": "Celery",
    "graphile": "Graphile Worker",
    "temporal": "Temporal",
    "nomad": "Nomad",
    NOT_DURABLE: "HyperQueue",
    FLOOR: "A sync and a spawn alone",
    "polars": "Polars",
    "duckdb": "DuckDB",
}
LATENCY = {"p50_ms": "To process start: p50, ms", "p99_ms": "p99, ms"}
BURST = {
    "jobs_per_s": "Jobs a second",
    "client_cores": "Client's cores",
    "idle_pss_mib": "Idle, MiB",
    "peak_pss_mib": "Peak, MiB",
    "cold_start_s": "Cold start, s",
}
FLOW = {
    "seconds": "Elapsed, s",
    "cpu_seconds": "CPU, s",
    "peak_mib": "Peak, MiB",
    "output_mb": "Output, MB",
}


def medians(results: Sequence[Result], by: str, fields: dict[str, str]) -> dict[str, Result]:
    measured = [row for row in results if fields.keys() <= row.keys()]
    groups = {name: [row for row in measured if row.get(by) == name] for name in NAMES}
    return {
        name: {field: median(row[field] for row in rows) for field in fields}
        for name, rows in groups.items()
        if rows
    }


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in headings, ["---"] * len(headings), *rows:
        print("| " + " | ".join(cells) + " |")
    print()


def cells(group: dict[str, Result]) -> list[list[str]]:
    return [[NAMES[name], *map(figure, row.values())] for name, row in group.items()]


def against_best(work: str, group: dict[str, Result], field: str) -> list[Comparison]:
    """Nothing, if scaleout or all of its peers were left out of the run."""
    if OURS not in group or len(group) == 1:
        return []
    ours, is_rate = group[OURS][field], field == "jobs_per_s"
    ratios = {
        name: ours / row[field] if is_rate else row[field] / ours
        for name, row in group.items()
        if name != OURS
    }
    best = min(ratios, key=ratios.__getitem__)
    return [Comparison(work, NAMES[best], ratios[best])]


def main() -> None:
    lines, chart = map(Path, sys.argv[1:])
    results = [json.loads(line) for line in lines.read_text().splitlines()]
    latencies = medians(results, "peer", LATENCY)
    print_table(["", *LATENCY.values()], cells(latencies))
    latencies.pop(FLOOR, None)
    everyone = medians(results, "peer", BURST)
    durable = {name: row for name, row in everyone.items() if name != NOT_DURABLE}
    volatile = {name: row for name, row in everyone.items() if name in (OURS, NOT_DURABLE)}
    print_table(["", *BURST.values()], cells(everyone))
    comparisons = [
        *against_best("Time to start, p50", latencies, "p50_ms"),
        *against_best("Time to start, p99", latencies, "p99_ms"),
        *against_best("Executions a second", durable, "jobs_per_s"),
        *against_best("The same; peer not durable", volatile, "jobs_per_s"),
        *against_best("Idle memory; durable peers", durable, "idle_pss_mib"),
    ]
    rows = []
    for flow in dict.fromkeys(row["flow"] for row in results if "flow" in row):
        engines = medians([row for row in results if row.get("flow") == flow], "engine", FLOW)
        rows += [[flow.capitalize(), *row] for row in cells(engines)]
        comparisons += against_best(f"{flow.capitalize()} flow", engines, "seconds")
    print_table(["Flow", "Engine", *FLOW.values()], rows)
    print_table(
        ["Work", "Best peer", "Times better"],
        [[each.work, each.peer, f"{each.ratio:.1f}"] for each in comparisons],
    )
    if comparisons:
        chart.write_text(draw(comparisons))


if __name__ == "__main__":
    main()
