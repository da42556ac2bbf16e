"""Reads what perfdecode and perf print."""
