"""FMI 3.0: a light FMU beside the same in FMI 2.0, and a large array beside plain copies."""

from collections.abc import Iterator
from functools import partial

from .harness import Bench, Row
from .systems import System, chain

VERSION_2 = """<fmiModelDescription fmiVersion="2.0" modelName="relay" guid="relay">
<CoSimulation modelIdentifier="relay"/>
<ModelVariables>
<ScalarVariable name="u" valueReference="0" causality="input"><Real start="1.5"/></ScalarVariable>
<ScalarVariable name="y" valueReference="1" causality="output"><Real/></ScalarVariable>
</ModelVariables>
<ModelStructure><Outputs><Unknown index="2" dependencies=""/></Outputs></ModelStructure>
</fmiModelDescription>"""

VERSION_3 = """<fmiModelDescription fmiVersion="3.0" modelName="relay" instantiationToken="relay">
<CoSimulation modelIdentifier="relay"/>
<ModelVariables>
<Float64 name="u" valueReference="0" causality="input" start="1.5">{dimension}</Float64>
<Float64 name="y" valueReference="1" causality="output">{dimension}</Float64>
</ModelVariables>
<ModelStructure>
<Output valueReference="1" dependencies=""/><InitialUnknown valueReference="1" dependencies=""/>
</ModelStructure>
</fmiModelDescription>"""


def relay(bench: Bench, version: int, length: int) -> str:
    dimension = f'<Dimension start="{length}"/>' if length > 1 else ""
    description = VERSION_2 if version == 2 else VERSION_3.format(dimension=dimension)
    platform = "linux64" if version == 2 else "x86_64-linux"
    return bench.fmu("relay", description, platform, f"-DLENGTH={length}")


def versions(bench: Bench) -> Iterator[Row]:
    count = 7
    runs = {
        version: f"run {chain(count, relay(bench, version, 1)).write(bench, f'{version}.toml')}"
        for version in (2, 3)
    }
    costs = bench.medians({key: partial(bench.per_step, run, 10**6) for key, run in runs.items()})
    old, new = (cost / count * 1e9 for cost in costs.values())
    yield Row(f"chain of {count}, FMI 3.0", "ns an FMU-step", new, "FMI 2.0", old, 1)

    length, steps = 100_000, 2000
    circle = System(relay(bench, 3, length), 2, [(0, "y", 1, "u"), (1, "y", 0, "u")])
    run = f"run {circle.write(bench)} --output-variable m0.y[1]"
    floor = [bench.compile("relay_floor"), str(length), str(steps)]
    ours, copies = bench.medians(
        {1: partial(bench.per_step, run, steps), 2: lambda: float(bench.output(floor))}
    ).values()
    yield Row(f"two arrays of {length:,}", "µs a step", ours * 1e6, "`memcpy`", copies * 1e6)
