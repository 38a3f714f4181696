"""The ROM format: its bytes, its marks, and what an image holds."""
