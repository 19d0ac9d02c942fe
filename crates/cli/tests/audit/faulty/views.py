"""A shop with planted faults, for `trodden audit` to find. `../fixed` has each one mended."""

import os
import sqlite3

from flask import Flask, make_response, redirect, request, send_file
from markupsafe import Markup
from shop import PASSWORD, SIGN_IN, db, link, note_list, page, search_box, serve, table

app = Flask(__name__)
app.register_error_handler(sqlite3.Error, lambda error: (page("Trouble", str(error)), 500))


def role():
    return request.cookies.get("sid", "").partition(".")[0]


@app.route("/login", methods=["GET", "POST"])
def sign_in():
    name = request.form.get("username", "")
    found = db.execute(f"SELECT role FROM users WHERE name = '{name}'").fetchone()
    if not found or request.form.get("password") != PASSWORD:
        return SIGN_IN
    reply = make_response(redirect(request.args.get("next", "/")))
    reply.set_cookie("sid", f"{found[0]}.{os.urandom(16).hex()}")
    return reply


@app.post("/logout")
def sign_out():
    reply = make_response(redirect("/login"))
    reply.delete_cookie("sid")
    return reply


@app.get("/search")
def search():
    words = request.args.get("q", "")
    return page("Search", search_box() + Markup(f"<p>Nothing has {words}</p>"))


@app.get("/greet")
def greet():
    name = request.args.get("name", "").replace("<", "").replace(">", "")
    return page("Greeting", Markup(f'<p title="{name}">Hello</p>'))


@app.get("/products")
def products():
    category = request.args.get("category", "")
    rows = db.execute(f"SELECT id, name FROM products WHERE category = '{category}'").fetchall()
    return page("Products", table(link(f"/products/{key}", name) for key, name in rows))


@app.get("/products/<key>")
def product(key):
    try:
        rows = db.execute("SELECT name FROM products WHERE id = " + key).fetchall()
    except sqlite3.Error:
        rows = []
    return page("Product", f"The {rows[0][0]} is in stock" if rows else "Sold out")


@app.get("/suppliers")
def suppliers():
    words = request.args.get("q", "")
    try:
        rows = db.execute(f"SELECT name FROM suppliers WHERE name LIKE '%{words}%'").fetchall()
    except sqlite3.Error:
        rows = []
    return page("Suppliers", search_box() + table(name for (name,) in rows))


@app.get("/notes")
def notes():
    return note_list(Markup)


@app.post("/notes/new")
def add_note():
    body = request.form["body"]
    if len(body) > 2000:
        raise ValueError("too long for its column")
    values = [request.form["title"], body, int(request.form["stars"])]
    db.execute("INSERT INTO notes (title, body, stars) VALUES (?, ?, ?)", values)
    return redirect("/notes")


@app.get("/labels")
def labels():
    return page("Labels", f"{120 // request.args.get('size', 1, type=int)} on a sheet")


@app.get("/banner")
def banner():
    return page("Banner", f"{len(request.args.get('text', '').encode('latin-1'))} letters")


@app.get("/go")
def go():
    return redirect(request.args.get("next", "/"))


@app.get("/admin/staff")
def staff():
    return page("Staff", table(["keeper", "clerk"]))


def unlinked_tools():
    os.system("echo " + request.args["word"])
    return send_file(request.args["file"])


serve(app, role, ["/takings"])
