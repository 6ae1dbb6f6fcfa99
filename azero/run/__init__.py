"""The loop around any learner, with the run's folder and state."""
