"""One module per `irseg` command. Each is imported only when its command runs."""
