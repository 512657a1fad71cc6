"""The web app through which raters answer, and the organiser follows them."""
