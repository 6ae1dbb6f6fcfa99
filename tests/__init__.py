"""A regular package, so that no installed one named `tests` hides it. pgx has one."""
