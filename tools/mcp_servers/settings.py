"""The settings for MCP servers."""

from pathlib import Path

from tools.kit.settings import SettingsSection


class McpSettings(SettingsSection):
    mcp_config: Path | None = None
    """A JSON file with the usual `mcpServers` object."""
