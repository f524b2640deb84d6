"""What the tools in tools.py have in common."""
