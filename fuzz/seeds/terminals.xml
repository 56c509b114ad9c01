<fmiTerminalsAndIcons fmiVersion="3.0">
  <Terminals>
    <Terminal name="bus" matchingRule="bus" terminalKind="signals">
      <TerminalMemberVariable variableName="u" memberName="in" variableKind="signal"/>
      <Terminal name="inner" matchingRule="plug">
        <TerminalMemberVariable variableName="y" variableKind="signal"/>
      </Terminal>
    </Terminal>
  </Terminals>
</fmiTerminalsAndIcons>
