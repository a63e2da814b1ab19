"""The jobs and peers of `experiment=speed`."""
