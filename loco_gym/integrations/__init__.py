"""Explorers for the agents of other libraries. Each module needs the extra of its name."""
