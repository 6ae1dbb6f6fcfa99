"""The loop around any learner, with the run's settings, folder and state."""
