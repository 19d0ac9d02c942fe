"""What the faulty shop and its fixed twin share. Usage: python FOLDER/views.py PORT, with this folder on PYTHONPATH."""

import sqlite3
import sys

from flask import redirect, request
from markupsafe import Markup

PASSWORD = "walrus-teapot-9"
db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
db.executescript("""
    CREATE TABLE products (id INTEGER PRIMARY KEY, name, category);
    INSERT INTO products (name, category) VALUES ('Teapot', 'kitchen'), ('Ladle', 'kitchen'), ('Trowel', 'garden');
    CREATE TABLE suppliers (name);
    INSERT INTO suppliers VALUES ('Maple Works'), ('Birch Mill'), ('Rowan Forge');
    CREATE TABLE notes (id INTEGER PRIMARY KEY, title, body, stars);
    INSERT INTO notes (title, body, stars) VALUES ('Stocktaking', 'On Monday', 3), ('Deliveries', 'At noon', 4);
    CREATE TABLE users (name, role);
    INSERT INTO users VALUES ('keeper', 'admin'), ('clerk', 'clerk');
""")
LINKS = {
    "Search": "/search",
    "Greeting": "/greet?name=friend",
    "Kitchen": "/products?category=kitchen",
    "Suppliers": "/suppliers",
    "Notes": "/notes",
    "Guide": "/guide",
    "Theme": "/theme?colour=green",
    "Labels": "/labels?size=4",
    "Banner": "/banner?text=sale",
    "Takings": "/takings",
    "Back home": "/go?next=/",
    "Calendar": "/calendar",
    "Gallery": "/gallery",
}
SIGN_IN = Markup("""<!doctype html><title>Sign in</title><h1>Sign in</h1><form method=post>
    <label>Username <input name=username></label><label>Password <input name=password type=password></label>
    <button>Sign in</button></form>""")
NOTE_FORM = Markup("""<form method=post><label>Title <input name=title required></label>
    <label>Body <textarea name=body></textarea></label><label>Stars <input name=stars type=number required></label>
    <button>Save</button></form>""")


def page(title, body="", is_admin=False):
    links = LINKS | ({"Staff": "/admin/staff"} if is_admin else {})
    menu = Markup(" ").join(Markup('<a href="{}">{}</a>').format(to, name) for name, to in links.items())
    return Markup("""<!doctype html><meta charset=utf-8><title>{0}</title><link rel=icon href="data:,">
        <nav>{1}<form method=post action=/logout><button>Sign out</button></form></nav><main><h1>{0}</h1>{2}</main>
    """).format(title, menu, body)


def table(cells):
    rows = Markup("").join(Markup("<tr><td>{}</td></tr>").format(cell) for cell in cells)
    return Markup("<table><thead><tr><th>Name</th></tr></thead><tbody>{}</tbody></table>").format(rows)


def link(to, name):
    return Markup('<a href="{}">{}</a>').format(to, name)


def search_box():
    return Markup("<form method=get><input type=search name=q aria-label=Search><button>Search</button></form>")


def script(name):
    return Markup('<p id=out>Welcome</p><script src="/static/{}"></script>').format(name)


def note_list(shown):
    rows = Markup("").join(
        Markup("""<tr><td>{}</td><td><form method=post action=/notes/{}/delete><button>Delete</button></form></td></tr>""").format(shown(title), key)
        for key, title in db.execute("SELECT id, title FROM notes").fetchall()
    )
    head = Markup("<thead><tr><th>Title</th><th>Actions</th></tr></thead>")
    return page("Notes", link("/notes/new", "Add note") + Markup("<table>{}<tbody>{}</tbody></table>").format(head, rows))


def serve(app, role, open_pages):
    @app.before_request
    def guard():
        if not role() and request.path not in ["/login", "/ledger", *open_pages]:
            return redirect("/login?" + "next=" + request.path)

    @app.post("/notes/<int:key>/delete")
    def delete_note(key):
        db.execute("DELETE FROM notes WHERE id = ?", [key])
        return redirect("/notes")

    app.add_url_rule("/", "home", lambda: page("Shop", "Open all day", role() == "admin"))
    app.add_url_rule("/takings", "takings", lambda: page("Takings", table(["Monday 120", "Tuesday 95"])))
    app.add_url_rule("/guide", "guide", lambda: page("Guide", script("guide.js")))
    app.add_url_rule("/theme", "theme", lambda: page("Theme", script("theme.js")))
    app.add_url_rule("/calendar", "calendar", lambda: page("Calendar", script("calendar.js")))
    app.add_url_rule("/gallery", "gallery", lambda: page("Gallery", script("gallery.js")))
    app.add_url_rule("/notes/new", "new_note", lambda: page("New note", NOTE_FORM))
    app.add_url_rule("/ledger", "ledger", lambda: list(db.iterdump()))
    app.run("127.0.0.1", int(sys.argv[1]))
