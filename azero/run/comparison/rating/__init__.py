"""Rate runs by letting their checkpoints play each other."""
