<?xml version="1.0" encoding="UTF-8"?>
<OspSystemStructure xmlns="http://opensimulationplatform.com/MSMI/OSPSystemStructure" version="0.1">
<StartTime>0</StartTime>
<BaseStepSize>0.01</BaseStepSize>
<Algorithm>fixedStep</Algorithm>
<Simulators>
<Simulator name="plant" source="plant.fmu" stepSize="0.02">
<InitialValues><InitialValue variable="m"><Real value="2"/></InitialValue></InitialValues>
</Simulator>
<Simulator name="pi" source="pi.fmu"/>
</Simulators>
<Functions>
<LinearTransformation name="scale" factor="2" offset="1"/>
<VectorSum name="sum" inputCount="1" dimension="1"/>
</Functions>
<Connections>
<VariableConnection><Variable simulator="pi" name="F"/><Variable simulator="plant" name="F"/></VariableConnection>
<SignalConnection><Variable simulator="plant" name="x"/><Signal function="scale" name="in"/></SignalConnection>
<SignalConnection><Signal function="scale" name="out"/><Variable simulator="pi" name="x"/></SignalConnection>
<SignalGroupConnection><VariableGroup simulator="plant" name="position"/><SignalGroup function="sum" name="in[0]"/></SignalGroupConnection>
</Connections>
</OspSystemStructure>
