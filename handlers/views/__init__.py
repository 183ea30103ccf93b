"""What the viewer shows, as plain data with every secret already withheld. Nothing here writes."""

from .estate_views import EstateViews

__all__ = ["EstateViews"]
