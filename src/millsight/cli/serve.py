"""`millsight serve`."""

from millsight.cli.parsing import MODEL_HELP, parser


def main(argv: list[str]) -> None:
    command = parser("serve")
    command.add_argument("model", help=MODEL_HELP)
    command.add_argument("--port", type=int, default=5001)
    command.add_argument("--host", default="127.0.0.1", help="the server has no password, so keep this private")
    arguments = command.parse_args(argv)

    from millsight.tracking.registry import model_folder
    from millsight.tracking.servers import check_port, serve_model

    folder = model_folder(arguments.model)
    check_port(arguments.host, arguments.port)
    print(
        f"Serving {arguments.model} at http://{arguments.host}:{arguments.port}/invocations (Ctrl-C stops it).",
        flush=True,
    )
    serve_model(folder, arguments.host, arguments.port)
