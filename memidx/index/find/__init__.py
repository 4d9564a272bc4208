"""Keyword queries over many projects, using a bitmap of facts for each short piece of text (a gram)."""
