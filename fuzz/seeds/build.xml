<fmiBuildDescription fmiVersion="3.0">
  <BuildConfiguration modelIdentifier="types" platform="x86_64-linux">
    <SourceFileSet language="C99">
      <SourceFile name="a.c"/>
      <PreprocessorDefinition name="SIZE" value="2" optional="false"/>
      <IncludeDirectory name="include"/>
    </SourceFileSet>
    <Library name="m"/>
  </BuildConfiguration>
</fmiBuildDescription>
