"""From experiment files and overrides to the settings that were given, with Hydra."""
