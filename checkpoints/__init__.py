"""The shipped checkpoints. They are installed as `azero._checkpoints`."""
