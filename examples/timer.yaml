# A kitchen timer, in Home Assistant's syntax for sentences. It is for a board: in Home Assistant's
# custom_sentences folder, it would take the sentences of its own timers.
language: en
intents:
  StartTimer:
    data:
      - sentences:
          - "(set|start) [a|the] timer for <duration>"
          - "(set|start) (a|an) <duration> timer"
          - "timer for <duration>"
      - sentences: ["(set|start) [a|the] timer for a minute"]
        slots: {minutes: 1}
      - sentences: ["(set|start) [a|the] timer for an hour"]
        slots: {hours: 1}
      - sentences: ["(set|start) [a|the] timer for half an hour"]
        slots: {minutes: 30}
  CancelTimer:
    data:
      - sentences: ["(cancel|stop) [the|my] timer"]
  TimeLeft:
    data:
      - sentences: ["how (much time|long) is left [on (the|my) timer]", "how much longer"]
expansion_rules:
  duration: "({hours} hour[s] [[and] {minutes} minute[s]]|{minutes} minute[s]|{seconds} second[s])"
lists:
  hours: {range: {from: 1, to: 12}}
  minutes: {range: {from: 1, to: 99}}
  seconds: {range: {from: 5, to: 90, step: 5}}
skip_words: [please, can you, could you, and]
