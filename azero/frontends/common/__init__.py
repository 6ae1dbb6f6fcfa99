"""What the terminal and the page share. Read `session.py` first."""
