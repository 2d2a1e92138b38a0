"""Sphinx's settings, for make_site.py."""

from densitylib import __version__

project = "densitylib"
html_title = f"densitylib {__version__}"
extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 4
smartquotes = False  # They would turn --option into a dash, and ℓ'(θ) into a quotation.
highlight_language = "text"
copybutton_exclude = ".linenos, .gp, .go"  # prompts and output

html_theme = "furo"
html_static_path = ["site.css", "searchtools.js"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False
