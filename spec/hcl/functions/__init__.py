"""OpenTofu 1.11's functions. `try` and `can` evaluate their own arguments, so the evaluator has them."""
