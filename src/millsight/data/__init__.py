"""Reading, column roles, checks, assembly, preparation and simulators."""
