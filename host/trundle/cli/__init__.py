"""The command line. Commands only parse and print; the work is in the other packages."""
