"""Matches, their statistics, ratings, exact verdicts and the gate."""
