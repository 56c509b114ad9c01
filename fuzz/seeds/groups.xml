<?xml version="1.0" encoding="UTF-8"?>
<OspModelDescription xmlns="https://open-simulation-platform.com/OspModelDescription/1.0.0" version="1.0">
<VariableGroups>
<Generic name="port">
<Force name="force"><Variable ref="F"/></Force>
<LinearVelocity name="speed"><Variable ref="v"/></LinearVelocity>
</Generic>
<Generic name="position"><Variable ref="x"/></Generic>
</VariableGroups>
</OspModelDescription>
