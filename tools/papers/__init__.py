"""The experiments of the two papers that popword builds on."""
