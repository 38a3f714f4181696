"""ROMs for words between pauses, whose zones and templates are trained on a corpus."""
