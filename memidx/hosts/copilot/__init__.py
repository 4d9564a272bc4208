"""GitHub Copilot CLI: an MCP server and command hooks."""
