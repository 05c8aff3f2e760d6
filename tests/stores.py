"""The store of the test's own folder."""

from millsight.api.process import current_workspace
from millsight.workflows.loading import folder_of


def current_address():
    return current_workspace().address()


def model_folder(reference):
    return folder_of(reference, current_workspace())
