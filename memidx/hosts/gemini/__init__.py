"""Gemini CLI: an MCP server and command hooks."""
