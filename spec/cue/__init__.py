"""A CUE evaluator that knows nothing of resources."""
