"""Environments and explorers by name, for the command line and for sweeps."""
