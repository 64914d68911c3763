"""Where training starts: one file for each kind of start, and the choice among them."""
