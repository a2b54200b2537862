"""Applies compiled rules to a graph until none applies. Never prints."""
