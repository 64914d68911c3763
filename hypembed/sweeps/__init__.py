"""Many independent runs, on local processes or a cluster, stored so that they can resume."""
