"""Stand-ins on loopback for the archives, built to their documented contracts."""

from loopback.messages import votable
from loopback.server import FAULTS, Archives, Fault
from loopback.tap import tgas_tables

__all__ = ["FAULTS", "Archives", "Fault", "tgas_tables", "votable"]
