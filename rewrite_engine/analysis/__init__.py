"""Answers about rules: why one did not fire, which can never fire, and which never end."""
