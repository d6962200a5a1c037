"""Mock MCP servers, as `claude plugin eval` defines them."""
