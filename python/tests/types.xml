<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="types" instantiationToken="types">
  <CoSimulation modelIdentifier="types" canHandleVariableCommunicationStepSize="true"/>
  <DefaultExperiment stopTime="2" stepSize="1"/>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"/>
    <Float64 name="A" valueReference="1" causality="input" start="0 0 0 0 0 0"><Dimension start="2"/><Dimension start="3"/></Float64>
    <Float64 name="B" valueReference="2" causality="output"><Dimension start="2"/><Dimension start="3"/></Float64>
    <UInt64 name="big" valueReference="3" causality="input" start="0"/>
    <UInt64 name="next" valueReference="4" causality="output"/>
    <Float32 name="tenth" valueReference="5" causality="output"/>
    <Binary name="bytes" valueReference="6" causality="output"/>
    <Int32 name="instances" valueReference="7" causality="output"/>
    <Float32 name="gain" valueReference="8" causality="parameter" variability="fixed" start="2" min="0"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="2"/><Output valueReference="4"/><Output valueReference="5"/>
    <Output valueReference="6"/><Output valueReference="7"/>
  </ModelStructure>
</fmiModelDescription>
