"""Starts and drives other processes: browsers, containers, the service and the stand-in."""
