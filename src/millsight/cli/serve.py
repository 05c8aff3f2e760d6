"""`millsight serve`."""

from millsight.cli.parsing import MODEL_HELP, parser


def main(argv: list[str]) -> None:
    command = parser("serve")
    command.add_argument("model", help=MODEL_HELP)
    command.add_argument("--port", type=int, default=5001)
    command.add_argument("--host", default="127.0.0.1", help="the server has no password, so keep this private")
    command.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that clients or a proxy call it by"
    )
    arguments = command.parse_args(argv)

    from millsight.tracking.registry import model_folder
    from millsight.tracking.saved import tried
    from millsight.tracking.serving.listening import check_port, listen
    from millsight.tracking.serving.scoring import scoring_app
    from millsight.workflows.predict import TOLD

    bundle = tried(model_folder(arguments.model))
    check_port(arguments.host, arguments.port)
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    print(f"Serving {arguments.model} at http://{host}:{arguments.port}/invocations (Ctrl-C stops it).", flush=True)
    app = scoring_app(bundle, host=arguments.host, allowed_hosts=arguments.allow_host, told=TOLD)
    listen(app, arguments.host, arguments.port)
