"""OpenCode: an MCP server, and a JavaScript plugin that calls the hook."""
