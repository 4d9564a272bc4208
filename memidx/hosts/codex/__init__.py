"""Codex CLI: an MCP server and command hooks."""
