name: popword
version: 0.4.0
slug: popword
description: Wake phrases and speech to text for this house's own names
arch: [aarch64, amd64]
startup: application
homeassistant_api: true
discovery: [wyoming]
options:
  wake_phrases: []
  all_sentences: false
  sensitivity: 50
schema:
  wake_phrases: [str]
  all_sentences: bool
  sensitivity: int(0,100)
  fallback: str?
