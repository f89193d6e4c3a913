"""HTML views, plots and widgets. Matplotlib and ipywidgets load only when one is drawn."""

from dialogkit.display import html, plots, ratings, style, voting, widgets
from dialogkit.display.html import banner
from dialogkit.display.style import use_style

__all__ = ["banner", "html", "plots", "ratings", "style", "use_style", "voting", "widgets"]
