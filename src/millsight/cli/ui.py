"""`millsight ui`."""

from millsight.cli.parsing import parser_for

DEFAULT_PORT = 5000


def main(argv: list[str]) -> None:
    """Serve the MLflow UI until interrupted, or say where the store's own is."""
    parser = parser_for("ui")
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="the port to listen on")
    port = parser.parse_args(argv).port

    from millsight.api.process import current_workspace
    from millsight.tracking.serving.listening import LOOPBACK, check_port
    from millsight.tracking.serving.ui import newest_runs_page, serve_ui

    store = current_workspace().open_store()
    if store.uri.startswith("databricks"):
        print("Your Databricks workspace has the UI, under Experiments.")
        return
    page = newest_runs_page(store)
    if store.address.is_server:
        print(f"The tracking server has the UI: open {store.address.ui}/{page}")
        return
    check_port(LOOPBACK, port)
    print(f"The MLflow UI is starting at http://{LOOPBACK}:{port}/{page} (Ctrl-C stops it).", flush=True)
    serve_ui(store, port)
