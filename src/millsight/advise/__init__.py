"""Corrections and designs."""
