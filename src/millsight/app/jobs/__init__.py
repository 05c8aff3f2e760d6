"""Work that runs in another process, with progress and Cancel, and whose result is kept on disk."""
