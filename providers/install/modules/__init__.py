"""Installing Terraform modules that are not local."""
