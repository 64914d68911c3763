"""Plumbing that every part uses: errors, files, progress, the machine. It knows no geometry."""
