"""Rewrite rules for MLIR, StableHLO and JSON graphs. The public API is `rewrite_engine.api`."""
