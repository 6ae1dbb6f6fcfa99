"""Go, with area scoring."""
