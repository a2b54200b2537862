"""Graphs, types, attributes, op declarations and diagnostics. Knows no file format."""
