"""Self-play: workers search and move in many games, and hand over those that end."""
