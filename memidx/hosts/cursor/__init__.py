"""Cursor: an MCP server and command hooks."""
