"""The demo: a broker, a real worker, traffic and simulated users, joined by topics alone."""
