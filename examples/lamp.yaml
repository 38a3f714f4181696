# A lamp, in Home Assistant's syntax for sentences.
language: en
intents:
  TurnOn:
    data:
      - sentences: ["<turn> on <lamp>", "<turn> <lamp> on", "lights on"]
  TurnOff:
    data:
      - sentences: ["<turn> off <lamp>", "<turn> <lamp> off", "lights off"]
  SetBrightness:
    data:
      - sentences: ["(set|dim) (<lamp>|[the] brightness) to {brightness} percent"]
  SetColour:
    data:
      - sentences: ["(make|turn) <lamp> {colour}"]
expansion_rules:
  turn: "(turn|switch)"
  lamp: "[the] (lamp|light[s])"
lists:
  brightness: {range: {from: 1, to: 100}}
  colour:
    values:
      - red
      - green
      - blue
      - {in: "[warm] white", out: white}
skip_words: [please, can you, could you, and]
