"""What each column is for, and what could mislead."""
