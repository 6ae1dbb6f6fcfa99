"""The selection rules, one file each."""
