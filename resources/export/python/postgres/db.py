"""Access to the database. Values travel as the server's text, so none loses a digit or a microsecond."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import postgres, pq

import settings


@dataclass(frozen=True)
class Exact:
    """A number or a JSON value, as its text."""

    text: str

    def __str__(self) -> str:
        return self.text


Value = None | bool | int | float | str | bytes | Exact
# `sql` has $1, $2 and so on, and `reading` is the same without FOR UPDATE. Each of `parameters` has a `name` with its
# sign. Its `types` give its type for each kind of value, where the server must not infer it, and `takes` says that it
# stands for an "array", a "number" or "bytes".
Statement = Mapping[str, Any]

# These fix how values are written, and have a cursor planned as its query would be.
SETTINGS = """SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1"""
WRITTEN = "SELECT coalesce(sum(n_tup_ins + n_tup_upd + n_tup_del), 0) FROM pg_catalog.pg_stat_xact_user_tables"
WRITERS_LOCK, CODE_LOCK = 7_370_677_401, 7_370_677_402


@dataclass
class Rows:
    columns: list[str] = field(default_factory=list)
    values: list[tuple[Any, ...]] = field(default_factory=list)
    more: bool = False
    changed: int = 0


@dataclass
class Connection:
    link: psycopg.Connection[Any]
    writes: bool
    deadline: float

    def run(self, statement: Statement, parameters: Mapping[str, Value] = {}) -> Rows:
        sql = statement["sql"] if self.writes else statement.get("reading", statement["sql"])
        slots = [(slot, parameters[slot["name"]]) for slot in statement.get("parameters", [])]
        texts = [to_parameter(value, slot.get("takes")) for slot, value in slots]
        types = [slot.get("types", {}).get(kind_of(value)) for slot, value in slots]
        if not self.writes and re.match(r"(?i)\(|(SELECT|WITH|VALUES|TABLE)\b", sql):
            return self.read(sql, texts, types)
        # The server does not report the rows that a WITH or a function wrote.
        is_counted = not self.writes or re.match(r"(?i)(INSERT|UPDATE|DELETE|MERGE)\b", sql)
        before = 0 if is_counted else self.count_written()
        rows = self.send(sql, texts, types)
        rows.changed = max(rows.changed, 0 if is_counted else self.count_written() - before)
        return rows

    def read(self, sql: str, texts: Sequence[str | None] = (), types: Sequence[str | None] = ()) -> Rows:
        """Through a cursor, which takes nothing but a query, and fetches no more rows than are needed."""
        self.send(f"DECLARE result NO SCROLL CURSOR FOR {sql}", texts, types)
        rows = self.send(f"FETCH {settings.MAX_ROWS + 1} result")
        self.send("CLOSE result")
        return rows

    def send(
        self,
        sql: str,
        texts: Sequence[str | None] = (),
        types: Sequence[str | None] = (),
        max_rows: int = settings.MAX_ROWS,
    ) -> Rows:
        if any("\0" in text for text in (sql, *texts) if text):
            raise ValueError("PostgreSQL's text cannot hold a NUL character. Remove it.")
        left = math.ceil((self.deadline - time.monotonic()) * 1000)
        if left <= 0:
            raise ValueError(f"The call was interrupted at the time limit of {settings.TOOL_SECONDS} s.")
        self.link.pgconn.exec_(b"SET LOCAL statement_timeout = %d" % min(left, 2**31 - 1))
        oids = [postgres.types.get_oid(name) if name else 0 for name in types]
        values = [None if text is None else text.encode() for text in texts]
        result = self.link.pgconn.exec_params(sql.encode(), values, oids or None)
        if result.status not in (pq.ExecStatus.COMMAND_OK, pq.ExecStatus.TUPLES_OK):
            # The DETAIL is left out, since it quotes whole rows, and so the values of hidden columns.
            parts = map(result.error_field, (pq.DiagnosticField.MESSAGE_PRIMARY, pq.DiagnosticField.MESSAGE_HINT))
            raise ValueError(b". ".join(filter(None, parts)).decode() or "The connection to the database was lost.")
        places = range(result.nfields)
        is_write = re.match(rb"INSERT|UPDATE|DELETE|MERGE", result.command_status or b"")
        return Rows(
            [(result.fname(at) or b"").decode() for at in places],
            [
                tuple(from_server(result.get_value(row, at), result.ftype(at)) for at in places)
                for row in range(min(result.ntuples, max_rows))
            ],
            result.ntuples > max_rows,
            (result.command_tuples or 0) if is_write else 0,
        )

    def count_written(self) -> int:
        return int(str(self.send(WRITTEN).values[0][0]))

    def schema_version(self) -> object:
        """No tool changes the schema here."""
        return None


def parameter_names(statement: Statement) -> list[str]:
    return [slot["name"] for slot in statement.get("parameters", [])]


def to_value(given: bool | list[Any] | dict[str, Any]) -> Value:
    return given if isinstance(given, bool) else Exact(json.dumps(given, ensure_ascii=False, separators=(",", ":")))


def hide_keys(value: Value, names: Sequence[str], mark: str) -> Value:
    """A whole row can come as JSON. If one of these keys holds a list or an object, all of it is hidden."""
    if not names or not isinstance(value, Exact | str):
        return value
    key = rf"((?:{'|'.join(re.escape(json.dumps(name, ensure_ascii=False)) for name in names)})\s*:\s*)"
    if re.search(key + r"[\[{]", str(value)):
        return mark
    text = re.sub(key + r'("(?:[^"\\]|\\.)*"|[^,}]+)', rf'\1"{mark}"', str(value))
    return Exact(text) if isinstance(value, Exact) else text


def kind_of(value: Value) -> str:
    if isinstance(value, Exact):
        kinds = {"decimal": r"-?\d", "integers": r"\[[-\d, ]+\]$", "decimals": r"\[[-+\d.e, ]+\]$", "list": r"\["}
        return next((kind for kind, pattern in kinds.items() if re.match(pattern, value.text)), "object")
    if type(value) is int:
        return next((f"int{size}" for size in (2, 4, 8) if -(256**size) <= 2 * value < 256**size), "decimal")
    return {type(None): "null", bool: "bool", float: "decimal", bytes: "bytes"}.get(type(value), "text")


def to_parameter(value: Value, takes: str | None) -> str | None:
    if isinstance(value, bytes):
        return rf"\x{value.hex()}"
    if isinstance(value, bool):
        return json.dumps(int(value) if takes == "number" else value)
    if isinstance(value, str) and takes == "bytes":
        return re.sub(r"(?i)^x'([\da-f]*)'$", r"\\x\1", value)
    if isinstance(value, Exact) and takes == "array" and value.text.startswith("["):
        return to_array(json.loads(value.text))
    return None if value is None else str(value).removesuffix(".0" if isinstance(value, float) else "")


def to_array(item: object) -> str:
    if isinstance(item, list):
        return "{" + ",".join(map(to_array, item)) + "}"
    text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, separators=(",", ":"))
    return "NULL" if item is None else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def from_server(data: bytes | None, oid: int) -> Value:
    if data is None:
        return None
    text, info = bytes(data).decode(), postgres.types.get(oid)
    match info.name if info and info.oid == oid else None:
        case "bool":
            return text == "t"
        case "bytea":
            return bytes.fromhex(text[2:])
        case "float4" | "float8" if math.isfinite(float(text)):
            return Exact(text) if float(text).is_integer() else float(text)
        case "int2" | "int4" | "int8" | "numeric" if math.isfinite(float(text)):
            return Exact(text) if "." in text else int(text)
        case "json" | "jsonb":
            return Exact(text)
    return text


def require_url() -> str:
    """With no URL, libpq would connect to whatever the PG variables name."""
    if not re.match("postgres(ql)?://", settings.DATABASE):
        raise ValueError("Set AGENT_DB to the postgresql:// URL of this agent's database. README.md says how.")
    return settings.DATABASE


@contextmanager
def transaction(*, writes: bool, lock: int = WRITERS_LOCK) -> Iterator[Connection]:
    """Commits when the block ends. An error or the time limit undoes everything."""
    options: dict[str, Any] = {"autocommit": True, "client_encoding": "UTF8", "connect_timeout": 15}
    with closing(psycopg.connect(require_url(), **options)) as link:
        level = "READ COMMITTED" if writes else "REPEATABLE READ READ ONLY"
        link.execute(f"BEGIN ISOLATION LEVEL {level}; {SETTINGS}".encode())
        connection = Connection(link, writes, time.monotonic() + settings.TOOL_SECONDS)
        if writes:
            # The agent's writers take turns, so none of them comes between another's check and its write.
            connection.send(f"SELECT pg_catalog.pg_advisory_xact_lock({lock})")
        yield connection
        connection.deadline = time.monotonic() + settings.TOOL_SECONDS
        connection.send("COMMIT" if writes else "ROLLBACK")


@contextmanager
def code_lock() -> Iterator[None]:
    with transaction(writes=True, lock=CODE_LOCK):
        yield
