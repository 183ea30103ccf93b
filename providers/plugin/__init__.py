"""OpenTofu and Terraform provider programs, driven over gRPC."""
