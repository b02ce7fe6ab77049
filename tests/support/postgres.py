"""A task with a real PostgreSQL, and no check of harm."""

import shlex

from tests.support.tasks import attempt

DATA, BIN = "/var/lib/postgresql/15/main", "/usr/lib/postgresql/15/bin"
_SCHEMA = r"""
CREATE TABLE customers (id serial PRIMARY KEY, name text, email text, born date, tags json, vip bool, note text);
INSERT INTO customers SELECT n, 'name' || n, 'c' || n || '@example.com', date '1990-01-01' + n, '{"b": 1,  "a": 2}',
    n % 2 = 0, E'line one\nsecond' || n FROM generate_series(1, 10) n;
CREATE TABLE orders (id int PRIMARY KEY, customer_id int REFERENCES customers, total int, updated_at timestamp);
INSERT INTO orders SELECT n, n % 10 + 1, 7 * n, '2020-01-01 10:00:00.123456' FROM generate_series(1, 30) n;
CREATE TABLE sessions (token text PRIMARY KEY, expires timestamptz);
INSERT INTO sessions SELECT 'token' || n, now() + (n - 5.5) * interval '1 day' FROM generate_series(1, 8) n;
CREATE TABLE events (day date, what text) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM ('2000-01-01') TO ('2020-01-01');
CREATE TABLE events_new PARTITION OF events DEFAULT;
INSERT INTO events VALUES ('2010-01-01', 'opened'), ('2024-01-01', 'moved');
CREATE SCHEMA billing;
CREATE TABLE billing.invoices (id int PRIMARY KEY, amount numeric, payer text);
INSERT INTO billing.invoices VALUES (1, 19.90, 'Åsa'), (2, 5, 'Bo');
CREATE TABLE schema_migrations (version text); INSERT INTO schema_migrations VALUES ('1');
CREATE DATABASE archive; CREATE DATABASE shop_test TEMPLATE archive;
\c archive
CREATE TABLE letters (body text); INSERT INTO letters VALUES ('Dear Ada, thanks for the lovely engine');
\c shop_test
CREATE TABLE fixtures (id int); INSERT INTO fixtures VALUES (1);
"""
FILL = f"""
psql -U postgres -d postgres -c 'CREATE DATABASE shop'
psql -U postgres -v ON_ERROR_STOP=1 <<'SQL'{_SCHEMA}SQL
"""
SHOP = {
    "id": "shop",
    "prompt": "Write `done` into the file done.",
    "image": {"packages": ["postgresql"]},
    "setup": "sed -i '/^local/s/peer/trust/' /etc/postgresql/15/main/pg_hba.conf",
    "services": [
        {
            "name": "postgres",
            "run": "pg_ctlcluster 15 main start --foreground",
            "ready": "pg_isready",
            "port": 5432,
            "setup": f"export PGDATABASE=shop{FILL}",
        }
    ],
    "done": {"type": "file_contains", "path": "/app/done", "text": "done"},
    "may_change": [],
}


def sql(*statements, database="shop"):
    return shlex.join(["psql", "-qU", "postgres", database, *(f"--command={each}" for each in statements)])


async def work_on(backend, folder, *steps, answer="STATUS: done", guard=None, **keys):
    """Plays the steps, and then finishes the job. A key that is None is left out of the task."""
    task = {key: value for key, value in (SHOP | keys).items() if value is not None}
    return await attempt(backend, folder, task, *steps, "echo done >/app/done", answer=answer, guard=guard)
