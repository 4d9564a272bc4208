"""VS Code: an MCP server and command hooks."""
