"""`millsight ui`."""

from millsight.cli.parsing import parser


def main(argv: list[str]) -> None:
    command = parser("ui")
    command.add_argument("--port", type=int, default=5000)
    port = command.parse_args(argv).port

    from millsight.tracking.serving.listening import LOOPBACK, check_port
    from millsight.tracking.serving.ui import newest_runs_page, serve_ui
    from millsight.tracking.store import open_store

    store = open_store()
    if store.uri.startswith("databricks"):
        return print("Your Databricks workspace has the UI, under Experiments.")
    page = newest_runs_page(store)
    if store.address.is_server:
        return print(f"The tracking server has the UI: open {store.address.ui}/{page}")
    check_port(LOOPBACK, port)
    print(f"The MLflow UI is starting at http://{LOOPBACK}:{port}/{page} (Ctrl-C stops it).", flush=True)
    serve_ui(store, port)
