"""From experiment files and overrides to the settings of a new or a resumed run."""
