"""Stand-ins on loopback for the archives, built to their documented contracts."""

from loopback.messages import votable
from loopback.quota import Quota
from loopback.server import FAULTS, Archives, Fault
from loopback.tap import tgas_tables

__all__ = ["FAULTS", "Archives", "Fault", "Quota", "tgas_tables", "votable"]
