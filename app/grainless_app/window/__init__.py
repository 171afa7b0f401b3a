"""The window. Only its own thread touches what is in here, unless a docstring says otherwise."""
