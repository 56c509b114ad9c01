model Mass "A mass that a spring and a damper hold to a wall"
  parameter Real m = 1, c = 100, d = 0.2, x0 = 0;
  input Real F(start=0);
  output Real x(start=x0, fixed=true);
  output Real v(start=0, fixed=true);
equation
  der(x) = v;
  m*der(v) = F - c*x - d*v;
  annotation(experiment(Tolerance=1e-9));
end Mass;

model Link "A stiff spring and a damper between two masses"
  parameter Real c = 1000, d = 2;
  input Real x1(start=0), v1(start=0), x2(start=0), v2(start=0);
  output Real F1, F2;
equation
  F2 = c*(x1 - x2) + d*(v1 - v2);
  F1 = -F2;
end Link;
