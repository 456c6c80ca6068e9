"""What commands do to a running deployment."""
