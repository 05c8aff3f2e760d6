"""The functions that `millsight` exports. Each makes a request and a workspace, runs a workflow, and logs its findings.

Their examples assume a model `strength`, trained on the simulated yarn table: a linear champion, and then a tree.
"""
