"""The tools of MCP servers. The `mcp` library is loaded only when MCP_CONFIG is set."""
