"""Answers that join a proved sample size to the levels that training reaches."""
