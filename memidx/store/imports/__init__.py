"""Bringing other tools' memories in."""
