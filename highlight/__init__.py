"""Labelled text to plain, ANSI or Markdown."""
