"""Chess, on the standard board and on two small ones."""
