"""Finds the packages, which pyproject.toml cannot do beside the two that it maps in."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["azero*"]), "azero._checkpoints", "azero._conf"])
