"""The syntax of rules. `parser` reads it and gives a `tree`; importing `tree` does not load pyparsing."""
