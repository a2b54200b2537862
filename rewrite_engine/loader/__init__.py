"""Finds rule files, follows imports, and caches what the compiler makes of them."""
