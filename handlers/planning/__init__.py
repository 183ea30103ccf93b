"""Making a plan, for every command that needs one."""
