"""The one SQLite file of a results folder: its schema, its format version and its errors."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holoeval.records import HoloevalError, IncompleteError, InputError

FILE_NAME = "results.sqlite"
FORMAT_VERSION = 1
_BUSY_SECONDS = 120

# Columns that hold records hold them as JSON text. docs/results-format.md describes each table.
_SCHEMA = (
    """CREATE TABLE replies (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL, request TEXT NOT NULL, reply TEXT NOT NULL,
        received REAL NOT NULL)""",
    "CREATE INDEX replies_by_key ON replies (key)",
    "CREATE TABLE images (sha256 TEXT PRIMARY KEY, media_type TEXT NOT NULL, content BLOB NOT NULL)",
    "CREATE TABLE retired (reply INTEGER PRIMARY KEY REFERENCES replies)",
    "CREATE TABLE renewals (identity TEXT PRIMARY KEY, after_reply INTEGER NOT NULL)",
    "CREATE TABLE samples (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE)",
    """CREATE TABLE items (
        sample INTEGER NOT NULL REFERENCES samples, position INTEGER NOT NULL, item TEXT NOT NULL,
        PRIMARY KEY (sample, position))""",
    """CREATE TABLE evaluations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT NOT NULL, scenario TEXT NOT NULL,
        sample INTEGER NOT NULL REFERENCES samples, setup TEXT NOT NULL, outcome TEXT NOT NULL,
        finished REAL NOT NULL)""",
    """CREATE TABLE attempts (
        evaluation INTEGER NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        position INTEGER NOT NULL, attempt TEXT NOT NULL, score TEXT NOT NULL)""",
    "CREATE INDEX attempts_by_evaluation ON attempts (evaluation, position)",
    """CREATE TABLE cells (
        evaluation INTEGER NOT NULL REFERENCES evaluations ON DELETE CASCADE,
        category TEXT NOT NULL, cell TEXT NOT NULL)""",
    "CREATE INDEX cells_by_evaluation ON cells (evaluation)",
    "CREATE TABLE unfinished (model TEXT NOT NULL, scenario TEXT NOT NULL, PRIMARY KEY (model, scenario))",
)


class Database:
    """An open results folder. Use it from one thread."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.connection = connection

    @classmethod
    def for_writing(cls, folder: Path) -> "Database":
        """Open a folder, making it and its database if need be."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot use {folder} as a results folder ({error.strerror}): choose another with -o."
            ) from error
        with explained(folder):
            database = cls(folder, _connect(str(folder / FILE_NAME)))
            database._version()
            database._use_write_ahead_log()
            database.connection.execute("PRAGMA synchronous = NORMAL")
            database.connection.execute("PRAGMA foreign_keys = ON")
            database._create_tables()
        return database

    @classmethod
    def for_reading(cls, folder: Path, *, or_empty: bool = False) -> "Database":
        """Open a folder without changing it. With `or_empty`, one that no run has written holds nothing."""
        database = cls._existing(folder) if (folder / FILE_NAME).is_file() else None
        if database is None and not or_empty:
            raise InputError(f"{folder} holds no results: name the folder that 'holoeval run -o' wrote.")
        return database or cls.in_memory()

    @classmethod
    def _existing(cls, folder: Path) -> "Database | None":
        path = folder / FILE_NAME
        address = path.resolve().as_uri()
        with explained(folder):
            try:
                database = cls(folder, _connect(f"{address}?mode=rw", uri=True))
                version = database._version()
            except sqlite3.OperationalError:
                if path.with_name(f"{FILE_NAME}-wal").exists():
                    raise
                # A read-only folder has no room for the log's index, and with no log it needs none.
                database = cls(folder, _connect(f"{address}?immutable=1", uri=True))
                version = database._version()
            database.connection.execute("PRAGMA query_only = ON")
        if version == 0:
            database.close()
            return None
        return database

    @classmethod
    def in_memory(cls) -> "Database":
        """An empty store that leaves nothing on disk."""
        database = cls(Path(), _connect(":memory:"))
        database._create_tables()
        return database

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all or nothing. Waits its turn if another process is writing."""
        with explained(self.folder):
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                yield self.connection
                self.connection.execute("COMMIT")
            except BaseException:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")
                raise

    def close(self) -> None:
        self.connection.close()

    def _version(self) -> int:
        version, tables = self.connection.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > FORMAT_VERSION:
            self.close()
            raise InputError(
                f"{self.folder / FILE_NAME} is in results format {version}, newer than this holoeval's "
                f"{FORMAT_VERSION}: upgrade holoeval, or use another folder."
            )
        if version < 1 and tables:
            self.close()
            raise InputError(f"{self.folder / FILE_NAME} was not written by holoeval: use another folder.")
        return int(version)

    def _use_write_ahead_log(self) -> None:
        # This switch does not wait for a lock as other statements do, so two new processes can collide on it.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self.connection.execute("PRAGMA journal_mode = WAL")
            except sqlite3.OperationalError as error:
                if _primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            else:
                return

    def _create_tables(self) -> None:
        with self.transaction() as connection:
            if self._version() == 0:
                for statement in _SCHEMA:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _connect(address: str, *, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(address, uri=uri, timeout=_BUSY_SECONDS, isolation_level=None)


def _primary_code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn the SQLite errors that a user can act on into sentences."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        explanation = _explain(error, folder / FILE_NAME)
        if explanation is None:
            raise
        raise explanation from error


def _explain(error: sqlite3.DatabaseError, path: Path) -> HoloevalError | None:
    match _primary_code(error):
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return IncompleteError(
                f"Cannot write to {path} ({error}): free disk space, then run the same command to resume."
            )
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return IncompleteError(
                f"Another program keeps {path} locked: close it, then run the same command to resume."
            )
        case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
            return InputError(f"{path} is damaged or is not a results database: use another folder.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return InputError(f"Cannot open {path} ({error}): check its permissions, or use another folder.")
    return None
