import os

from flask import Flask, request
from sqlalchemy import create_engine, text

app = Flask(__name__)
engine = create_engine(os.environ["DATABASE_URL"], pool_pre_ping=True)


@app.get("/guests")
def guests():
    with engine.connect() as connection:
        return [dict(row) for row in connection.execute(text("SELECT * FROM guests ORDER BY id")).mappings()]


@app.post("/guests")
def add_guest():
    with engine.begin() as connection:
        query = text("INSERT INTO guests (name, email) VALUES (:name, :email) RETURNING id")
        return {"id": connection.execute(query, request.json).scalar()}, 201
