"""The smallest change that brings a row within its limits."""
