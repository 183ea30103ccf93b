"""CUE text to declared nodes."""
