"""Resolves names and sorts, turning syntax trees into one plain-data program."""
