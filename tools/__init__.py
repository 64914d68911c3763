"""What builds and checks the manual. None of it is in the package."""
