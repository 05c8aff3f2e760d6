# Keep every input.
{}
