"""Finished games become samples, which the replay buffer keeps and draws."""
