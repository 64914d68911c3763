"""Scores that need only names and distances: ranks and distortion."""
