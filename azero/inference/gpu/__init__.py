"""On a GPU, or where no trace exists: torch runs the module itself."""
