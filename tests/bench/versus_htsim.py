#!/usr/bin/env python3
"""Times fabricsim and htsim in turn, on one thread each, on the same permutation flows.

Both simulate a three-tier fat tree at 100 Gb/s with 1 us links, 4096 B payloads, ECMP, PFC alone
(pausing above 15 packets and resuming below 12) and an acknowledgement for every packet.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

FLOW_BYTES = 16 * 2**20
FRAME_BYTES = 4096 + 62
ARITY = {128: 8, 1024: 16}
LEAST_SPEEDUP = {128: 4.0, 1024: 10.0}

Flows = list[tuple[int, int]]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mib: float
    output: str


def permutation(hosts: int) -> Flows:
    order = list(range(hosts))
    random.Random(hosts).shuffle(order)
    return sorted(zip(order, order[1:] + order[:1]))


def write_scenario(path: Path, flows: Flows) -> None:
    writes = [{"from": f"server{a}", "to": f"server{b}", "size": FLOW_BYTES} for a, b in flows]
    path.write_text(json.dumps({
        "servers": {"preset": "host", "count": len(flows)},
        "topology": {"kind": "fat-tree", "k": ARITY[len(flows)]},
        "fabric": {"rate": "100Gbps", "delay": "1us", "path_mtu": 4096},
        "nic": {"preset": "ideal", "congestion_control": "none", "ack_every": 1},
        "switch": {"preset": "ideal", "ecn": "off",
                   "pfc": {"xoff": 15 * FRAME_BYTES, "xon_gap": 3 * FRAME_BYTES}},
        "jobs": {"permutation": {"flows": writes}},
    }, indent=1))


def write_matrix(path: Path, flows: Flows) -> None:
    lines = [f"Nodes {len(flows)}", f"Connections {len(flows)}"]
    lines += [f"{a}->{b} id {n} start 0 size {FLOW_BYTES}" for n, (a, b) in enumerate(flows, 1)]
    path.write_text("\n".join(lines) + "\n")


def measure(command: list[str], folder: Path) -> Cost:
    """The whole process: start-up, set-up, simulation and output."""
    with (folder / "output").open("w+") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.PIPE)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command[0]} failed: {process.communicate()[1].decode()}")
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def report(name: str, costs: list[Cost], hops: int) -> tuple[float, float]:
    cpu_s, peak_mib = median(c.cpu_s for c in costs), max(c.peak_mib for c in costs)
    print(f"  {name:9} {cpu_s:7.2f} CPU s {hops / cpu_s / 1e6:6.2f} M hops/s {peak_mib:5.0f} MiB")
    return cpu_s, peak_mib


def compare(fabricsim: str, htsim: str | None, hosts: int, repeats: int, folder: Path) -> bool:
    flows = permutation(hosts)
    write_scenario(folder / "flows.yaml", flows)
    write_matrix(folder / "flows.cm", flows)
    ours: list[Cost] = []
    theirs: list[Cost] = []
    for _ in range(repeats):
        ours.append(measure([fabricsim, "run", "flows.yaml", "-j", "1", "--json"], folder))
        if htsim:
            options = (f"-nodes {hosts} -tm flows.cm -strat ecmp_host -paths 1 -mtu 4096 "
                       "-linkspeed 100000 -q 1000 -end 200000")
            theirs.append(measure([htsim, *options.split()], folder))

    run = json.loads(ours[0].output)["runs"][0]
    finished = [cost.output.count(" finished at ") for cost in theirs]
    clean = run["outcome"] == "completed" and not run["counters"]["drops"]
    if not clean or any(count != hosts for count in finished):
        sys.exit(f"not every flow finished cleanly: {run['outcome']}, htsim {finished} of {hosts}")
    hops = run["counters"]["data_packet_hops"]
    print(f"Permutation of {hosts} hosts: {hops} data-packet hops, median of {repeats}")
    our_cpu_s, our_mib = report("fabricsim", ours, hops)
    if not theirs:
        return True
    their_cpu_s, their_mib = report("htsim", theirs, hops)
    speedup = their_cpu_s / our_cpu_s
    met = speedup >= LEAST_SPEEDUP[hosts] and (hosts < 1024 or our_mib <= their_mib)
    print(f"  {speedup:.1f} times as fast; the target is {LEAST_SPEEDUP[hosts]:g} times"
          f"{' in no more memory' if hosts >= 1024 else ''}: {'met' if met else 'MISSED'}")
    return met


def absolute(path: str) -> str:
    return str(Path(path).resolve())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabricsim", type=absolute, help="an optimised fabricsim binary")
    parser.add_argument("htsim", type=absolute, nargs="?",
                        help="the htsim_roce binary; without it, fabricsim is timed alone")
    parser.add_argument("--hosts", type=int, choices=ARITY, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [compare(args.fabricsim, args.htsim, hosts, max(args.repeats, 1), Path(folder))
               for hosts in args.hosts or ARITY]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
