"""The twin of `../faulty`, with each fault mended."""

import os
import subprocess
from urllib.parse import quote

from flask import Flask, make_response, redirect, request, send_from_directory
from markupsafe import Markup
from shop import (
    LINKS,
    PASSWORD,
    SIGN_IN,
    db,
    link,
    note_list,
    page,
    search_box,
    serve,
    table,
)

app = Flask(__name__)
sessions = {}


def role():
    return sessions.get(request.cookies.get("sid"))


def onward():
    own = [path for path in LINKS.values() if quote(path) == request.args.get("next")]
    return redirect(own[0] if own else "/")


@app.route("/login", methods=["GET", "POST"])
def sign_in():
    found = db.execute("SELECT role FROM users WHERE name = ?", [request.form.get("username", "")]).fetchone()
    if not found or request.form.get("password") != PASSWORD:
        return SIGN_IN
    reply, key = make_response(onward()), os.urandom(16).hex()
    sessions[key] = found[0]
    reply.set_cookie("sid", key, httponly=True, samesite="Lax")
    return reply


@app.post("/logout")
def sign_out():
    del sessions[request.cookies["sid"]]
    reply = make_response(redirect("/login"))
    reply.delete_cookie("sid")
    return reply


@app.get("/search")
def search():
    return page("Search", search_box() + Markup("<p>Nothing has {}</p>").format(request.args.get("q", "")))


@app.get("/greet")
def greet():
    return page("Greeting", Markup('<p title="{}">Hello</p>').format(request.args.get("name", "")))


@app.get("/products")
def products():
    rows = db.execute("SELECT id, name FROM products WHERE category = ?", [request.args.get("category", "")]).fetchall()
    return page("Products", table(link(f"/products/{key}", name) for key, name in rows))


@app.get("/products/<key>")
def product(key):
    rows = db.execute("SELECT name FROM products WHERE id = ?", [key]).fetchall()
    return page("Product", f"The {rows[0][0]} is in stock" if rows else "Sold out")


@app.get("/suppliers")
def suppliers():
    rows = db.execute("SELECT name FROM suppliers WHERE instr(name, ?)", [request.args.get("q", "")]).fetchall()
    return page("Suppliers", search_box() + table(name for (name,) in rows))


@app.get("/notes")
def notes():
    return note_list(str)


@app.post("/notes/new")
def add_note():
    body, stars = request.form["body"], request.form.get("stars", 0, type=int)
    if len(body) > 2000 or not 0 < stars < 100:
        return page("Refused", "That note is invalid"), 422
    db.execute("INSERT INTO notes (title, body, stars) VALUES (?, ?, ?)", [request.form["title"], body, stars])
    return redirect("/notes")


@app.get("/labels")
def labels():
    return page("Labels", f"{120 // max(1, request.args.get('size', 1, type=int))} on a sheet")


@app.get("/banner")
def banner():
    return page("Banner", f"{len(request.args.get('text', ''))} letters")


@app.get("/go")
def go():
    return onward()


@app.get("/admin/staff")
def staff():
    return page("Staff", table(["keeper", "clerk"])) if role() == "admin" else (page("Forbidden"), 403)


def unlinked_tools():
    subprocess.run(["echo", request.args["word"]], check=True)
    return send_from_directory("static", request.args["file"])


serve(app, role, [])
