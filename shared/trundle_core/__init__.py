"""Every decision Trundle makes, in integers, for the board and the host alike."""
