"""`pravo.#TerraformModule`: Terraform modules that CUE calls."""
