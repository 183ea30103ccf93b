"""What the viewer and a rollback's advice show, with every secret already withheld. Nothing here writes."""

from .estate_views import EstateViews
from .log_page import LogFilters

__all__ = ["EstateViews", "LogFilters"]
