"""`millsight serve`."""

from millsight.cli.parsing import MODEL_HELP, parser_for

DEFAULT_PORT = 5001


def main(argv: list[str]) -> None:
    """Answer predictions over HTTP, until interrupted."""
    parser = parser_for("serve")
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("--port", type=int, default=DEFAULT_PORT)
    parser.add_argument("--host", default="127.0.0.1", help="the server has no password, so keep this private")
    parser.add_list("--allow-host", metavar="NAME", help="a name that clients or a proxy call it by")
    arguments = parser.parse_args(argv)

    from millsight.api.process import current_workspace
    from millsight.report.batch.page import OperatorPage
    from millsight.tracking.advice_runs import Lineage, lineage_of
    from millsight.tracking.saved import load_and_try
    from millsight.tracking.serving.listening import check_port, listen
    from millsight.tracking.serving.scoring import scoring_app
    from millsight.workflows.loading import folder_of, is_in_store
    from millsight.workflows.new_rows import LOSSY_DECISIONS

    workspace = current_workspace()
    bundle = load_and_try(folder_of(arguments.model, workspace))
    is_stored = is_in_store(arguments.model, workspace)
    known = lineage_of(workspace.open_store(), arguments.model) if is_stored else Lineage()
    name = known.name and f"{known.name}/{known.version}"
    page = OperatorPage(bundle=bundle, model_name=name, simulated=known.simulated)
    check_port(arguments.host, arguments.port)
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    address = f"http://{host}:{arguments.port}/"
    print(f"Serving {arguments.model} at {address}invocations (Ctrl-C stops it).")
    print(f"An operator's page is at {address}", flush=True)
    app = scoring_app(
        bundle, host=arguments.host, allowed_hosts=arguments.allow_host, warned_of=LOSSY_DECISIONS, page=page
    )
    listen(app, arguments.host, arguments.port)
