defaults:
  model: mixer
  action: override
events:
  - { time: 0.2, variable: real1, value: 0.5 }
  - time: 0.3
    variable: integer
    action: bias
    value: 2
  - { time: 0.4, variable: level1, value: "high" }
  - { time: 0.6, variable: real1, action: reset }
end: 1
