<fmiModelDescription fmiVersion="3.0" modelName="types" instantiationToken="types">
  <CoSimulation modelIdentifier="types" canHandleVariableCommunicationStepSize="true"/>
  <TypeDefinitions><EnumerationType name="Mode"><Item name="off" value="0"/><Item name="on" value="7"/></EnumerationType></TypeDefinitions>
  <ModelVariables>
    <UInt64 name="n" valueReference="0" causality="structuralParameter" start="2" max="64"/>
    <Float64 name="A" valueReference="1" causality="parameter" start="1 2 3 4"><Dimension start="2"/><Dimension start="2"/></Float64>
    <Float64 name="u" valueReference="2" causality="input" start="1"><Dimension valueReference="0"/></Float64>
    <Float64 name="y" valueReference="3" causality="output"><Dimension valueReference="0"/><Alias name="response"/></Float64>
    <Float32 name="Float32_in" valueReference="10" causality="input"/><Float32 name="Float32_out" valueReference="30" causality="output"/>
    <Int8 name="Int8_in" valueReference="11" causality="input"/><Int8 name="Int8_out" valueReference="31" causality="output"/>
    <UInt8 name="UInt8_in" valueReference="12" causality="input"/><UInt8 name="UInt8_out" valueReference="32" causality="output"/>
    <Int16 name="Int16_in" valueReference="13" causality="input"/><Int16 name="Int16_out" valueReference="33" causality="output"/>
    <UInt16 name="UInt16_in" valueReference="14" causality="input"/><UInt16 name="UInt16_out" valueReference="34" causality="output"/>
    <Int32 name="Int32_in" valueReference="15" causality="input"/><Int32 name="Int32_out" valueReference="35" causality="output"/>
    <UInt32 name="UInt32_in" valueReference="16" causality="input"/><UInt32 name="UInt32_out" valueReference="36" causality="output"/>
    <Int64 name="Int64_in" valueReference="17" causality="input"/><Int64 name="Int64_out" valueReference="37" causality="output"/>
    <UInt64 name="UInt64_in" valueReference="18" causality="input"/><UInt64 name="UInt64_out" valueReference="38" causality="output"/>
    <Boolean name="Boolean_in" valueReference="19" causality="input"/><Boolean name="Boolean_out" valueReference="39" causality="output"/>
    <Enumeration name="Enumeration_in" valueReference="20" causality="input" declaredType="Mode"/><Enumeration name="Enumeration_out" valueReference="40" causality="output" declaredType="Mode"/>
    <String name="String_in" valueReference="21" causality="input"/><String name="String_out" valueReference="41" causality="output"/>
    <Binary name="Binary_in" valueReference="22" causality="input"/><Binary name="Binary_out" valueReference="42" causality="output"/>
  </ModelVariables>
  <ModelStructure><Output valueReference="3" dependencies="2"/><InitialUnknown valueReference="3" dependencies="1 2"/></ModelStructure>
</fmiModelDescription>
