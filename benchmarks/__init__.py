"""Every measured figure in the docs that no command of the product prints."""
