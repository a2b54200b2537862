"""Tests that rules keep the meaning of the graphs that they rewrite."""
