"""What the viewer shows, as plain data with every secret already withheld. Nothing here writes."""

from .viewing import Viewing

__all__ = ["Viewing"]
