"""What only the book needs. Nothing is imported here, so the command starts without the book extra."""
