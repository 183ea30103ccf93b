"""Terraform's state files, and the CUE that says the same."""
