"""Adapters for the programs that run agents. They translate events and decide nothing."""
