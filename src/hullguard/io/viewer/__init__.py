"""Shows a room in the browser. Python only packs what the guard found; the page in `page/` draws it."""
