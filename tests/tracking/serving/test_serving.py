"""The scoring application, called as a web server would call it."""

import asyncio
import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import millsight
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.tracking.serving.payloads import CSV, JSON, PARQUET, nests_deeper
from millsight.tracking.serving.scoring import MAX_BODY_BYTES, scoring_app
from millsight.workflows.new_rows import LOSSY_DECISIONS
from tests.samples import QUICK, mill
from tests.stores import model_folder

LINEAR = Path(__file__).resolve().parents[2] / "saved_models" / "format1" / "linear"
NEW = mill(4, seed=3).drop(columns="y")
RECORDS = json.loads(NEW.to_json(orient="records"))


def post(app, body, content_type=JSON, **headers):
    """The status and the answer, which must be strict JSON. The body is bytes, or an iterator of them."""
    chunks = iter([body]) if isinstance(body, bytes) else body
    headers = {"host": "127.0.0.1:5001", "content-type": content_type} | headers
    encoded = [
        (name.replace("_", "-").encode(), value.encode()) for name, value in headers.items() if value is not None
    ]
    sent = []

    async def receive():
        chunk = next(chunks, None)
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}

    async def send(message):
        sent.append(message)

    asyncio.run(app({"type": "http", "method": "POST", "path": "/invocations", "headers": encoded}, receive, send))
    return sent[0]["status"], json.loads(sent[1]["body"], parse_constant=pytest.fail)


def as_json(**document):
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def model():
    return millsight.load(LINEAR)


@pytest.fixture
def app(model):
    return scoring_app(model, host="127.0.0.1", warned_of=LOSSY_DECISIONS)


def test_csv_is_read_as_predict_reads_it(store, no_figures, cli):
    table = mill().replace({"line": {"A": "007", "B": "None", "C": "7"}})
    millsight.train(table, "y", QUICK, category=["line"])
    app = scoring_app(millsight.load(model_folder("y/1")), host="127.0.0.1")
    heading, *rows = table.to_csv(index=False).splitlines()
    for body in (
        "\n".join([heading, *(f"{row}," for row in rows)]).encode(),
        table.to_csv(index=False, sep=";", decimal=",").encode("utf-16"),
        "\n".join(["Export of Monday", "", heading.upper(), *rows]).encode("utf-8-sig"),
    ):
        Path("new.csv").write_bytes(body)
        assert cli("predict", "y/1", "new.csv", "-o", "out.parquet")[0] == 0
        status, answer = post(app, body, CSV)
        assert status == 200
        expected = pd.read_parquet("out.parquet").prediction
        assert [row["prediction"] for row in answer["predictions"]] == pytest.approx(expected.tolist())
        assert (expected - table.y).abs().median() < 0.5


@pytest.mark.parametrize(("separator", "encoding"), [(",", "ascii"), (";", "utf-16")])
def test_a_row_of_blanks_gets_an_answer_and_an_empty_line_none(app, model, separator, encoding):
    table = NEW.reindex([-1, 0, 1, -1, 2, 3, -1])
    blanks = separator * (NEW.shape[1] - 1)
    text = f"Monday{blanks}\n{blanks}\n{table.to_csv(index=False, sep=separator)}\n"
    _, answer = post(app, text.encode(encoding), CSV)
    assert [row["prediction"] for row in answer["predictions"]] == model.predict(table).prediction.tolist()


def test_lines_that_the_reader_passes_over_are_named(app):
    status, answer = post(app, b"Export of Monday\n\n" + NEW.to_csv(index=False).encode(), CSV)
    assert status == 200 and len(answer["predictions"]) == 4 and len(answer["warnings"]) == 1


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (as_json(dataframe_records=RECORDS), "Application/JSON; charset=UTF-8"),
        (as_json(instances=RECORDS), JSON),
        (as_json(inputs=NEW.to_dict("list")), JSON),
        (as_json(dataframe_split=NEW.to_dict("split")), JSON),
        (NEW.to_parquet(), PARQUET),
    ],
    ids=["records", "instances", "inputs", "split", "parquet"],
)
def test_each_of_mlflows_forms_is_answered(app, model, body, content_type):
    assert post(app, body, content_type) == (200, {"predictions": model.predict(NEW).to_dict("records")})


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"inputs": ' + b"[" * 30 + b"]" * 30 + b"}",
        b'{"inputs": {"speed": ' + b"9" * 5000 + b"}}",
        as_json(inputs=[[1, 2]]),
        as_json(inputs={"speed": [1], "heat": [1, 2]}),
        as_json(inputs=RECORDS, instances=RECORDS),
        as_json(inputs=RECORDS, params={"level": "high"}),
        as_json(inputs=RECORDS, params={"level": 7}),
        as_json(inputs=RECORDS, params=[1]),
        as_json(inputs=[RECORDS[0] | {"speed": {"a": 1}}]),
        as_json(inputs=[RECORDS[0] | {"speed": "x" * 100_000}]),
        as_json(inputs=[{str(number): 0} for number in range(8000)]),
        as_json(dataframe_split={"columns": list(NEW), "data": [[1]]}),
        as_json(dataframe_split=[]),
    ],
    ids=lambda body: str(len(body)),
)
def test_a_bad_body_gets_a_short_refusal(app, body):
    status, answer = post(app, body)
    assert status == 400 and len(answer["message"]) <= 1000


def test_a_refusal_names_no_setting_since_a_request_has_none(app, monkeypatch):
    def refuse(*arguments, **options):
        raise UserError("It is odd.", [Remedy("To leave it out", "data.ignore", ("speed",))])

    monkeypatch.setattr("millsight.tracking.serving.scoring.parse", refuse)
    assert post(app, b"")[1]["message"] == "It is odd."


@pytest.mark.parametrize("content_type", [CSV, PARQUET])
def test_rubbish_in_another_format_is_refused(app, content_type):
    assert post(app, b"PAR1\x00\x01\x02 rubbish", content_type)[0] == 400


@pytest.mark.parametrize("content_type", [None, "text/plain"])
def test_a_missing_or_strange_content_type_is_refused(app, content_type):
    assert post(app, as_json(inputs=RECORDS), content_type)[0] == 415


def test_a_large_body_is_refused_without_reading_it_all(app):
    megabytes = iter([b" " * 1_000_000] * 300)
    assert post(app, megabytes, content_length=str(300_000_000))[0] == 413
    assert megabytes.__length_hint__() == 300
    assert post(app, megabytes)[0] == 413
    assert megabytes.__length_hint__() == 300 - MAX_BODY_BYTES // 1_000_000 - 1


def test_an_absurd_number_gives_valid_json_and_a_flag(app):
    status, answer = post(app, as_json(inputs=[RECORDS[1] | {"speed": 1e308}, RECORDS[1]]))
    absurd, usual = answer["predictions"]
    assert status == 200 and absurd["out_of_range"] and absurd["prediction"] is None and usual["prediction"] > 0


@pytest.mark.parametrize(
    ("listening", "allowed", "headers", "status"),
    [
        ("127.0.0.1", [], {"host": "localhost:5001", "origin": "http://localhost:5001"}, 200),
        ("::1", [], {"host": "[::1]:5001"}, 200),
        ("127.0.0.1", [], {"host": "other.example"}, 403),
        ("localhost", [], {"host": "127.0.0.1.other.example:5001"}, 403),
        ("127.0.0.1", [], {"host": None}, 403),
        ("127.0.0.1", [], {"origin": "https://other.example"}, 403),
        ("127.0.0.1", [], {"origin": "null"}, 403),
        ("127.0.0.1", ["Mill.example"], {"host": "mill.example:443", "origin": "https://mill.example"}, 200),
        ("0.0.0.0", [], {"host": "mill.example"}, 200),
        ("0.0.0.0", [], {"host": "mill.example", "origin": "https://other.example"}, 403),
        ("0.0.0.0", ["model"], {"host": "other.example"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(model, listening, allowed, headers, status):
    app = scoring_app(model, host=listening, allowed_hosts=allowed)
    assert post(app, as_json(inputs=RECORDS), **headers)[0] == status


def depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(depth, value), default=0) if isinstance(value, list) else 0


TEXT = st.text('[]{}"\\a', max_size=4)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8))
def test_nesting_is_measured_as_a_parser_would(value):
    body = json.dumps([value]).encode()
    assert nests_deeper(body, depth(value)) and not nests_deeper(body, depth(value) + 1)


def test_limits_are_params(app, model):
    _, answer = post(app, as_json(inputs=RECORDS, params={"min": 0, "max": 70}))
    expected = model.predict(NEW, min=0, max=70).probability_in_spec
    assert [row["probability_in_spec"] for row in answer["predictions"]] == pytest.approx(expected.tolist())
    for params in ({"min": 2, "max": 1}, {"min": "low"}, {"max": 10**400}):
        assert post(app, as_json(inputs=RECORDS, params=params))[0] == 400
