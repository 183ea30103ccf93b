"""What importing and exporting share."""
