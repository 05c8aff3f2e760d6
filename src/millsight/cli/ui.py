"""`millsight ui`."""

from millsight.cli.parsing import parser


def main(argv: list[str]) -> None:
    command = parser("ui")
    command.add_argument("--port", type=int, default=5000)
    port = command.parse_args(argv).port

    from millsight.tracking.servers import LOOPBACK, check_port, serve_ui
    from millsight.tracking.store import open_store

    store = open_store(create=True)
    if store.uri.startswith("http"):
        return print(f"The tracking server has the UI: open {store.uri}")
    check_port(LOOPBACK, port)
    print(f"The MLflow UI is starting at http://{LOOPBACK}:{port} (Ctrl-C stops it).", flush=True)
    serve_ui(store, port)
