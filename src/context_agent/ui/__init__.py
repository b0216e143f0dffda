"""The web page: three tabs that parse a form, call `app/`, and draw what comes back."""
