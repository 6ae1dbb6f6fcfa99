"""`python -m azero` is the `azero` command."""

from azero.cli.main import main

if __name__ == "__main__":
    main()
