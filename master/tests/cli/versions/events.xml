<fmiModelDescription fmiVersion="3.0" modelName="events" instantiationToken="events">
  <CoSimulation modelIdentifier="events" canHandleVariableCommunicationStepSize="true" hasEventMode="true" mightReturnEarlyFromDoStep="true"/>
  <ModelVariables>
    <Float64 name="period" valueReference="0" causality="parameter" start="0.25"/>
    <Float64 name="end" valueReference="1" causality="parameter" start="100"/>
    <Float64 name="amount" valueReference="2" causality="input" variability="discrete" start="0" clocks="11"/>
    <Float64 name="level" valueReference="3" causality="input" variability="discrete" start="0"/>
    <Float64 name="stamp" valueReference="4" causality="output" variability="discrete" clocks="10"/>
    <Float64 name="sum" valueReference="5" causality="output" variability="discrete"/>
    <Float64 name="sampled" valueReference="6" causality="output" variability="discrete"/>
    <Float64 name="delayed" valueReference="7" causality="output" variability="discrete"/>
    <Float64 name="shown" valueReference="8" causality="output" variability="discrete"/>
    <Clock name="fired" valueReference="10" causality="output" intervalVariability="triggered"/>
    <Clock name="trigger" valueReference="11" causality="input" intervalVariability="triggered"/>
    <Clock name="sample" valueReference="12" causality="input" intervalVariability="constant" intervalDecimal="0.3" shiftDecimal="0.05"/>
    <Clock name="delay" valueReference="13" causality="input" intervalVariability="countdown"/>
  </ModelVariables>
</fmiModelDescription>
