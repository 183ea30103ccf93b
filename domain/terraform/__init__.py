"""Terraform and OpenTofu state files."""
