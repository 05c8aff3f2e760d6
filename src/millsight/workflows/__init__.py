"""Each command's flow, as `run_COMMAND(request, workspace)`, which gives a result.

A workflow reads no environment or working directory, and prints and logs nothing. Paths and the store come from its
`Workspace`, which also hears of its progress and can cancel it. The result's `findings` say what the user should know.

To add a command, write its request, result and workflow in a file here, its Python function in `millsight.api` (with a
line in `millsight/__init__.pyi`), and its arguments and text in `millsight.cli` (with a line in `COMMANDS`).
"""
