"""Measures of any scorer: ranks, distortion and risk."""
