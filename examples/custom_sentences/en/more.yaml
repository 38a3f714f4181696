# More ways to say things, for Home Assistant and for popword alike. Its intents are Home Assistant's
# own, so it needs no automation. Copy the folder custom_sentences beside your configuration.yaml.
language: en
intents:
  HassTurnOn:
    data:
      - sentences: ["light up [the] {name}"]
        requires_context: {domain: light}
  HassStartTimer:
    data:
      - sentences: ["boil an egg"]
        slots: {minutes: 6}
