"""How a module runs: fast CPU code, plain torch or a GPU, and the fallbacks between them."""
