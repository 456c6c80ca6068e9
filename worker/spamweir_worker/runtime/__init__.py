"""What keeps a replica running and observable: supervision, health, metrics and logs."""
