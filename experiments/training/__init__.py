"""The training loop, the losses, and what each network is shown."""
