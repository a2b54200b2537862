"""What `rewrite_engine.api` exports, and the command line shares. Not for use outside the package."""
