"""`millsight app`."""

from pathlib import Path

from millsight.cli.parsing import parser_for


def main(argv: list[str]) -> None:
    """Serve the app until interrupted."""
    parser = parser_for("app")
    parser.add_argument("--port", type=int, help="default: 5002, or any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    arguments = parser.parse_args(argv)

    from millsight.app.launch import run_app
    from millsight.tracking.caller import current_caller

    run_app(
        Path.cwd(),
        caller=current_caller(),
        port=arguments.port,
        opens_browser=not arguments.no_browser,
        announce=_announce,
    )


def _announce(address: str) -> None:
    print(f"Millsight is at {address}")
    print("Keep this window open while you work, and the address to yourself. Ctrl-C stops it.", flush=True)
