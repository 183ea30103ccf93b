"""Commands that change real infrastructure, or say what would change."""
