"""Wiring memidx into a host, and out again."""
