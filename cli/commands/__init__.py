"""Each command's operands and its printing, grouped as `deed --help` groups them."""
