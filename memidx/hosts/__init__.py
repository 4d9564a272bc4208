"""Adapters for the programs that run agents. They translate events and decide nothing.

Each host has a folder that holds all about it, and `registry` names them. The rest knows no host by name.
"""
