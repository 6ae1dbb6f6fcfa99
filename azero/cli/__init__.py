"""The `azero` command: one small file per subcommand."""
