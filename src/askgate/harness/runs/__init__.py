"""The run loop, its workspace, its files and its verdict."""
