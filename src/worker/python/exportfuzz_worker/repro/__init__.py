"""Writes a finding's repro.py."""
