<fmiModelDescription fmiVersion="1.0" modelName="one" modelIdentifier="one" guid="one" numberOfContinuousStates="0" numberOfEventIndicators="0">
  <TypeDefinitions><Type name="Length"><RealType unit="m"/></Type></TypeDefinitions>
  <ModelVariables>
    <ScalarVariable name="u" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
    <ScalarVariable name="x" valueReference="1" causality="output"><Real/><DirectDependency/></ScalarVariable>
    <ScalarVariable name="minus_x" valueReference="1" causality="output" alias="negatedAlias"><Real/><DirectDependency/></ScalarVariable>
    <ScalarVariable name="x0" valueReference="2" variability="parameter"><Real declaredType="Length" start="1"/></ScalarVariable>
    <ScalarVariable name="first_u" valueReference="3" causality="output"><Real/><DirectDependency><Name>u</Name></DirectDependency></ScalarVariable>
    <ScalarVariable name="is_large" valueReference="0" causality="output" variability="discrete"><Boolean/></ScalarVariable>
    <ScalarVariable name="is_small" valueReference="1" causality="output" variability="discrete"><Boolean/></ScalarVariable>
  </ModelVariables>
  <Implementation><CoSimulation_StandAlone><Capabilities canHandleVariableCommunicationStepSize="true"/></CoSimulation_StandAlone></Implementation>
</fmiModelDescription>
