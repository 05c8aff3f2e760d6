"""What is asked of one model: its limits, and how candidate settings stand against them."""
