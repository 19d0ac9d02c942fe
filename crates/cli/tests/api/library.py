"""A small FastAPI app, for flows that are generated from its own document. A file called `bug` names what to break."""

from datetime import date
from enum import Enum
from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, UploadFile
from fastapi.responses import JSONResponse
from fastapi.security import (
    APIKeyHeader,
    OAuth2PasswordBearer,
    OAuth2PasswordRequestForm,
)
from pydantic import BaseModel, Field, StrictInt

TOKEN = "heron-token-5521"
app = FastAPI(title="Library")


class Genre(str, Enum):
    novel = "novel"
    poetry = "poetry"


class NewAuthor(BaseModel):
    name: str = Field(examples=["First Author"], max_length=40)
    born: date | None = None


class Author(NewAuthor):
    id: int


class NewBook(BaseModel):
    title: str = Field(min_length=3)
    isbn: str = Field(pattern=r"^\d{3}-\d{4}$")
    pages: int = Field(gt=10, le=900)
    genre: Genre
    author_id: StrictInt


class BookChange(BaseModel):
    title: str | None = None
    pages: int | None = None


class Book(NewBook):
    id: int
    author: Author


class Shelf(BaseModel):
    id: int
    label: str
    inner: list["Shelf"] = []


class Room(BaseModel):
    code: str = Field(examples=["hall"])
    seats: int = Field(examples=[3])


class WrappedRoom(BaseModel):
    data: Room


class Locker(BaseModel):
    id: int = Field(examples=[2])
    author: StrictInt


class Note(BaseModel):
    text: str


class NewList(BaseModel):
    name: str


class ReadingList(NewList):
    owner: str


ids = count(100)
notes = {"welcome": Note(text="Hello")}
lists = {"summer": ReadingList(name="summer", owner="keeper")}
closures = []
rooms = {"hall": Room(code="hall", seats=9)}
lockers = {2: Locker(id=2, author=1)}
authors = {1: {"id": 1, "name": "First Author", "born": None}}
books = {}
shelves = {7: {"id": 7, "label": "Hall", "inner": [{"id": 8, "label": "Top", "inner": []}]}}


def has(bug):
    return Path("bug").exists() and Path("bug").read_text() == bug


def signed_in(token: Annotated[str, Depends(OAuth2PasswordBearer(tokenUrl="token"))]):
    if token != TOKEN:
        raise HTTPException(401)


def has_key(key: Annotated[str, Depends(APIKeyHeader(name="X-Key", scheme_name="StaffKey"))]):
    if key != "otter-key-8842":
        raise HTTPException(401)


def find(records, key):
    if key not in records:
        raise HTTPException(404)
    return records[key]


@app.post("/token")
def sign_in(form: Annotated[OAuth2PasswordRequestForm, Depends()]):
    if (form.username, form.password) != ("keeper", "walrus-teapot-9"):
        raise HTTPException(400)
    return {"access_token": TOKEN, "token_type": "bearer"}


@app.get("/authors")
def list_authors(limit: Annotated[int, Query(ge=1)]) -> list[Author]:
    return list(authors.values())[:limit]


@app.post("/authors", status_code=201, dependencies=[Depends(signed_in)])
def add_author(new: NewAuthor) -> Author:
    if any(author["name"] == new.name for author in authors.values()):
        raise HTTPException(409)
    key = next(ids)
    authors[key] = {"id": key, **new.model_dump()}
    return authors[key]


@app.get("/authors/{author_id}")
def read_author(author_id: int) -> Author:
    return find(authors, author_id)


@app.delete("/authors/{author_id}", status_code=204, dependencies=[Depends(signed_in)])
def delete_author(author_id: int):
    find(authors, author_id)
    if any(book["author_id"] == author_id for book in books.values()):
        raise HTTPException(409)
    if not has("delete-keeps"):
        del authors[author_id]


@app.post("/books", status_code=201, dependencies=[Depends(signed_in)])
def add_book(new: NewBook) -> Book:
    key = next(ids)
    books[key] = {"id": key, "author": find(authors, new.author_id), **new.model_dump()}
    return books[key]


@app.get("/books/{book_id}")
def read_book(book_id: int) -> Book:
    return find(books, book_id)


@app.patch("/books/{book_id}", dependencies=[Depends(signed_in)])
def change_book(book_id: int, change: BookChange) -> Book:
    changed = find(books, book_id) | change.model_dump(exclude_unset=True)
    if not has("edit-lost"):
        books[book_id] = changed
    return changed


@app.delete("/books/{book_id}", dependencies=[Depends(signed_in)])
def delete_book(book_id: int) -> Book:
    find(books, book_id)
    return books.pop(book_id)


@app.post("/rooms/", status_code=201)
def add_room(room: Room) -> Room:
    rooms[room.code] = room
    return room


@app.get("/rooms/{code}/")
def read_room(code: str) -> WrappedRoom:
    return WrappedRoom(data=find(rooms, code))


@app.put("/rooms/{code}/")
def change_room(code: str, room: Room) -> Room:
    find(rooms, code)
    if not has("edit-lost"):
        del rooms[code]
        rooms[room.code] = room
    return room


@app.delete("/rooms/{code}/", status_code=204)
def delete_room(code: str):
    del rooms[code]


@app.post("/lockers", status_code=201)
def add_locker(locker: Locker) -> Locker:
    if locker.author == 1 or locker.author not in authors:
        raise HTTPException(400)
    lockers[locker.id] = locker
    return locker


@app.get("/lockers/{locker_id}")
def read_locker(locker_id: int) -> Locker:
    return find(lockers, locker_id)


@app.delete("/lockers/{locker_id}", status_code=204)
def delete_locker(locker_id: int):
    del lockers[locker_id]


@app.put("/notes/{name}", status_code=201)
def put_note(name: str, note: Note):
    if not has("create-lost"):
        notes[name] = note


@app.get("/notes/{name}")
def read_note(name: str) -> Note:
    return find(notes, name)


@app.delete("/notes/{name}", status_code=204)
def delete_note(name: str):
    notes.pop(name, None)


@app.post("/reader/lists", status_code=201)
def add_list(new: NewList) -> ReadingList:
    if has("answers-with-older"):
        return lists["summer"]
    lists[new.name] = ReadingList(name=new.name, owner="keeper")
    return lists[new.name]


@app.get("/lists/{owner}/{name}")
def read_list(owner: str, name: str) -> ReadingList:
    return find(lists, name)


@app.delete("/lists/{owner}/{name}", status_code=204)
def delete_list(owner: str, name: str):
    lists.pop(name, None)


@app.post("/reader/farewell", status_code=201)
def close_account(note: Note):
    closures.append(note.text)


@app.post("/covers")
def add_cover(picture: UploadFile):
    return {"name": picture.filename}


@app.get("/shelves", dependencies=[Depends(has_key)])
def list_shelves() -> list[Shelf]:
    return list(shelves.values())


@app.get("/shelves/{shelf_id}", dependencies=[Depends(has_key)])
def read_shelf(shelf_id: int) -> Shelf:
    if has("breaks-schema"):
        return JSONResponse({"id": 7, "label": "Hall", "inner": [{"id": "8", "label": "Top"}]})
    return find(shelves, shelf_id)


@app.delete("/shelves/{shelf_id}", dependencies=[Depends(has_key)])
def delete_shelf(shelf_id: int):
    del shelves[shelf_id]


@app.post("/reset")
def reset():
    authors.clear()


@app.get("/everything", include_in_schema=False)
def everything():
    kept = {"authors": authors, "books": books, "shelves": shelves, "rooms": rooms, "lockers": lockers}
    kept |= {"notes": notes, "lists": lists, "closures": closures}
    return {name: list(records) for name, records in kept.items()}
