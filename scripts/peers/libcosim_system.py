#!/usr/bin/env python3
"""Times libcosim, through libcosimpy, on instances of one FMU: a benchmark peer.

Standard input is JSON: {"count": N, "connections": [[from, output, to, input], ...]}.
All steps happen in one native call, so Python is not in the timing. It prints seconds per step.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
from libcosimpy.CosimObserver import CosimObserver

Connection = tuple[int, str, int, str]


def system_structure(count: int, connections: list[Connection], workers: int | None) -> str:
    """An SSP system: the only way to set libcosim's number of worker threads from Python."""
    threads = "" if workers is None else f'numWorkerThreads="{workers}"'
    ports = {(output, "output") for _, output, _, _ in connections}
    ports |= {(name, "input") for _, _, _, name in connections}
    connectors = "".join(
        f'<ssd:Connector name="{name}" kind="{kind}"><ssc:Real/></ssd:Connector>'
        for name, kind in sorted(ports)
    )
    components = "".join(
        f'<ssd:Component name="m{model}" source="model.fmu">'
        f"<ssd:Connectors>{connectors}</ssd:Connectors></ssd:Component>"
        for model in range(count)
    )
    wires = "".join(
        f'<ssd:Connection startElement="m{source}" startConnector="{output}" '
        f'endElement="m{target}" endConnector="{name}"/>'
        for source, output, target, name in connections
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
    <ssd:SystemStructureDescription name="system" version="1.0"
        xmlns:ssd="http://ssp-standard.org/SSP1/SystemStructureDescription"
        xmlns:ssc="http://ssp-standard.org/SSP1/SystemStructureCommon"
        xmlns:osp="http://opensimulationplatform.com/SSP/OSPAnnotations">
      <ssd:System name="system">
        <ssd:Elements>{components}</ssd:Elements>
        <ssd:Connections>{wires}</ssd:Connections>
      </ssd:System>
      <ssd:DefaultExperiment><ssd:Annotations>
        <ssc:Annotation type="com.opensimulationplatform"><osp:Algorithm>
          <osp:FixedStepAlgorithm baseStepSize="0.1" {threads}/>
        </osp:Algorithm></ssc:Annotation>
      </ssd:Annotations></ssd:DefaultExperiment>
    </ssd:SystemStructureDescription>"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fmu")
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--workers", type=int, help="worker threads (default: libcosim's choice)")
    parser.add_argument("--csv", action="store_true", help="log every variable at every step")
    args = parser.parse_args()
    system = json.load(sys.stdin)
    log_output_level(CosimLogLevel.FATAL)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(args.fmu, folder / "model.fmu")
        structure = system_structure(system["count"], system["connections"], args.workers)
        (folder / "SystemStructure.ssd").write_text(structure)
        execution = CosimExecution.from_ssp_file(name)
        if args.csv:
            logger = CosimObserver.create_to_dir(str(folder / "log"))
            execution.add_observer(logger)
        has_warmed_up = execution.step(3)
        start = time.perf_counter()
        if not (has_warmed_up and execution.step(args.steps)):
            raise SystemExit("libcosim failed")
        print((time.perf_counter() - start) / args.steps)


if __name__ == "__main__":
    main()
