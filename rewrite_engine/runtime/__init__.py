"""Built-in functions and the staged builder: all that generated code imports."""
